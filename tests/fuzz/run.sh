#!/bin/bash
# Usage: run.sh [SECONDS [PARSER...]]
# Fuzzes each of the parsers (array, checkpoint, model, table) for so long. The inputs that reach
# new code stay in build/fuzz/corpus for the next run. One that fails is saved in build/fuzz, and
# `build/fuzz/fuzz_PARSER FILE` runs it again.
set -euo pipefail
cd "$(dirname "$0")/../.."
seconds=${1:-40}
parsers=("${@:2}")
((${#parsers[@]} > 0)) || parsers=(array checkpoint model table)

cmake/require-packages.sh clang libclang-rt-dev libomp-dev cmake ninja-build libeigen3-dev \
  libcli11-dev nlohmann-json3-dev libutf8proc-dev
cmake -S tests/fuzz -B build/fuzz -G Ninja -DCMAKE_CXX_COMPILER=clang++ --log-level=WARNING
cmake --build build/fuzz --target "${parsers[@]/#/fuzz_}"

for parser in "${parsers[@]}"; do
  echo "==== $parser"
  mkdir -p "build/fuzz/corpus/$parser"
  "build/fuzz/fuzz_$parser" "build/fuzz/corpus/$parser" "tests/fuzz/seeds/$parser" \
    -dict=tests/fuzz/words.dict -max_total_time="$seconds" -max_len=1024 -timeout=10 \
    -malloc_limit_mb=256 -artifact_prefix="build/fuzz/$parser-" -verbosity=0 -print_final_stats=1
done
