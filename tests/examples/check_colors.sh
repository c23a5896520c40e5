#!/bin/bash
# Usage: check_colors.sh PROGRAM
# A photograph must come out close to itself, and then have no more than its 16 colours.
set -euo pipefail
[[ -n ${COVEY_DATA_DIR:-} ]] || exit 77 # Skipped.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

"$1" "$COVEY_DATA_DIR/china.jpg" "$scratch/once.png" 16 | grep -E '^PSNR (2[6-9]|3[0-9])\.'
"$1" "$scratch/once.png" "$scratch/twice.png" 16 | grep '^PSNR inf'
