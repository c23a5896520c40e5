#!/bin/bash
# Usage: check.sh install|archive|fetch|mpi SOURCE_FOLDER
# Builds and runs a user's project that gets covey::covey by the given route, or covey::mpi from
# an install.
set -euo pipefail
route=$1 source=$2
export CMAKE_GENERATOR=Ninja
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

mkdir covey user
cp -R "$source"/{CMakeLists.txt,LICENSE,bench,cmake,examples,include,tests} covey
cp "$source"/{tests/package/{CMakeLists.txt,ranks.cpp},examples/quick_start.cpp} user

if [[ $route == fetch ]]; then
  git -C covey init --quiet --initial-branch=main
  git -C covey add .
  git -C covey -c user.name=test -c user.email=test@example.com -c commit.gpgsign=false \
    commit --quiet --message=Snapshot
  location=-DCOVEY_GIT_URL=file://$scratch/covey
else
  cmake -S covey -B covey/build -DCOVEY_BUILD_TESTS=OFF -DCOVEY_BUILD_EXAMPLES=OFF
  if [[ $route != archive ]]; then
    cmake --install covey/build --prefix "$scratch/prefix"
  else
    cpack --config covey/build/CPackConfig.cmake
    mkdir prefix
    tar -xzf covey-*.tar.gz --strip-components=1 -C prefix
  fi
  # The package must need neither its source nor the place where it was first put.
  rm -rf covey
  mv prefix moved
  location=-DCMAKE_PREFIX_PATH=$scratch/moved
fi

CXXFLAGS='' cmake -S user -B build "$location" -DCMAKE_EXPORT_COMPILE_COMMANDS=ON -DROUTE="$route"
cmake --build build
if [[ $route == mpi ]]; then "$source/cmake/mpirun-here.sh" 2 build/user; else build/user; fi

fail() { echo "$1: $commands" >&2 && exit 1; }
commands=$(grep '"command"' build/compile_commands.json)
[[ $commands != *$'\n'* ]] || fail "covey built programs of its own"
[[ $commands =~ " -I$scratch"|" -isystem $scratch" ]] || fail "another covey was found"
[[ ! $commands =~ " -"[mW] ]] || fail "covey exported an -m or -W flag"
if grep -q '^OpenMP_CXX_FLAGS:STRING=-' build/CMakeCache.txt; then
  [[ $commands == *openmp* ]] || fail "covey did not pass OpenMP on"
fi
