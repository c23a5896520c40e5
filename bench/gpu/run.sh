#!/bin/bash
# Usage: bench/gpu/run.sh [--shrink=N] [cuda|opencl]...
#        bench/gpu/run.sh --pack
# Builds, checks and times the GPU back ends: those named, or else all that find a GPU. It uses no
# network, and leaves its report in build/gpu/report.md. --shrink divides the timed sizes by N.
#
# For a machine that lacks Eigen, Catch2 or zlib, first run --pack on a Debian one that has a network,
# and carry build/gpu-packages along.
set -euo pipefail
cd "$(dirname "$0")/../.."
packages=$PWD/build/gpu-packages
build=build/gpu

if [[ ${1:-} == --pack ]]; then
  mkdir -p "$packages"
  cd "$packages"
  apt-get download libeigen3-dev catch2 zlib1g-dev
  for package in *.deb; do dpkg --extract "$package" .; done
  rm -r ./*.deb usr/share/doc usr/lib/*/libz.so # the link would dangle
  exit
fi

shrink=--shrink=1
if [[ ${1:-} == --shrink=* ]]; then
  shrink=$1
  shift
fi

cmake -S bench/gpu -B $build --log-level=WARNING -DCMAKE_BUILD_TYPE=Release \
  -DCMAKE_CXX_FLAGS_RELEASE=-O2 -DCMAKE_PREFIX_PATH="$packages/usr"
cmake --build $build --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target gpu_tests covey_gpu_bench

backends=("$@")
if (($# == 0)); then
  for backend in cuda opencl; do
    $build/covey_gpu_bench find $backend && backends+=("$backend")
  done
fi
if ((${#backends[@]} == 0)); then
  echo "No back end finds a GPU" >&2
  exit 1
fi

# One failure should not cost the rest of a run on a borrowed machine.
status=0
step() {
  printf '\n## %s\n\n' "$1"
  "${@:2}" 2>&1 || {
    status=1
    echo "FAILED: ${*:2}"
  }
}

run_all() {
  for backend in "${backends[@]}"; do
    own='[opencl]'
    [[ $backend == opencl ]] || own='[cuda-device]'
    step "Tests on $backend" env COVEY_TEST_BACKEND="$backend" \
      $build/gpu_tests "~[.]~[stand-in]~[opencl],$own"
  done
  step "The targets" $build/covey_gpu_bench "$shrink" --save=$build targets "${backends[@]}"
  if python3 -c 'import sys, torch; sys.exit(not torch.cuda.is_available())' 2>/dev/null; then
    step "The peers" python3 bench/gpu/peer.py $build
  else
    printf '\nNo PyTorch with a GPU is here, so no peer was timed.\n'
  fi
  step "Wolff's experiment 5" $build/covey_gpu_bench "$shrink" wolff "${backends[@]}"
  printf '\nAll took %s s.\n' $SECONDS
  return $status
}
run_all | tee $build/report.md
