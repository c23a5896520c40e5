#!/bin/bash
# Usage: check_install.sh BUILD_FOLDER
# Installs the build, and then builds and runs a user's C and Fortran programs against it.
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

cmake --install "$1" --prefix "$scratch/prefix" >/dev/null
[[ ! -e $1/bin/covey ]] || "$scratch/prefix/bin/covey" --version
library=$(find "$scratch/prefix" -name libcovey_c.so)
if [[ -n $library ]] && nm -D --defined-only "$library" | grep ' _Z'; then
  echo "The C library exports these C++ symbols, which a program's own would replace" >&2
  exit 1
fi
cmake -S "$(dirname "$0")/user" -B "$scratch/build" -G Ninja -DCMAKE_PREFIX_PATH="$scratch/prefix" \
  -DCMAKE_DISABLE_FIND_PACKAGE_Eigen3=ON --no-warn-unused-cli
cmake --build "$scratch/build"
ctest --test-dir "$scratch/build" --output-on-failure
