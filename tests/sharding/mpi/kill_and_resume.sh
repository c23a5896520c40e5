#!/bin/sh
# Usage: kill_and_resume.sh MPIRUN TEST_PROGRAM
# One of three ranks dies by SIGKILL in the middle of a fit. Jobs of other sizes then finish it.
set -eu
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

if "$1" 3 "$2" killed; then
  echo "The job was not killed" >&2
  exit 1
fi
mv checkpoint left
for ranks in 1 2 4; do
  cp left checkpoint
  "$1" "$ranks" "$2" resumed
done
