#!/bin/sh
# Usage: check_example.sh MPIRUN EXAMPLE
# The example must print the same, to the last digit, on one rank and on three.
set -eu
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# A .npy file of the bytes 0, 2, 10 and 12, in one column.
printf '\223NUMPY\001\000\166\000%-117s\n\000\002\012\014' \
  "{'descr': '|u1', 'fortran_order': False, 'shape': (4, 1), }" >points.npy
"$1" 1 "$2" points.npy 2 >one
"$1" 3 "$2" points.npy 2 checkpoint >three
cmp one three
grep -x 'SSE 4' three
grep -x 'CH 50' three
