#!/bin/bash
# Checks that each flag that gives up IEEE arithmetic is refused at compile time.
set -euo pipefail
cd "$(dirname "$0")/../.."

compile() {
  "$@" -std=c++20 -O2 -Iinclude -include covey/core/arithmetic.hpp -S -o - -xc++ - 2>&1 \
    <<<'void call() { const covey::detail::DefaultArithmetic arithmetic; }'
}

# Usage: refuses COMPILER FLAGS...
refuses() {
  local compiler=$1 flags output
  shift
  # shellcheck disable=SC2086 # Both are split into words on purpose.
  for flags in -ffast-math -funsafe-math-optimizations -ffinite-math-only -freciprocal-math \
    -fno-signed-zeros '-fassociative-math -fno-signed-zeros -fno-trapping-math' "$@"; do
    if output=$(compile $compiler $flags) || [[ $output != *"covey needs IEEE"* ]]; then
      echo "$compiler $flags was not refused by covey" >&2
      exit 1
    fi
  done
  echo "$compiler: each unsafe flag is refused"
}

refuses g++ -mfpmath=387
refuses aarch64-linux-gnu-g++
refuses clang++ -fno-honor-nans -fno-honor-infinities -fapprox-func
refuses 'clang++ --target=aarch64-linux-gnu' -fno-honor-nans -fno-honor-infinities
