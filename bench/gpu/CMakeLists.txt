# The GPU tests and benchmark as a project of their own, for run.sh. Unlike the whole test suite, it
# needs only Eigen, Catch2 and zlib.
cmake_minimum_required(VERSION 3.25)
project(covey_gpu LANGUAGES CXX)

set(root ${PROJECT_SOURCE_DIR}/../..)
add_subdirectory(${root} covey)
find_package(Catch2 REQUIRED)
find_package(ZLIB REQUIRED)

function(add_support target)
  file(GLOB sources ${ARGN})
  add_library(${target} STATIC ${sources})
  covey_configure_program(${target})
  target_compile_options(${target} PRIVATE -Wno-psabi)
  target_include_directories(${target} PUBLIC ${root}/tests)
  target_link_libraries(${target} PUBLIC Catch2::Catch2WithMain)
endfunction()
add_support(covey_test_support ${root}/tests/support/generators.cpp)
add_support(covey_kmeans_support ${root}/tests/support/kmeans/*.cpp)
add_support(covey_sharding_support ${root}/tests/sharding/support.cpp)

include(${root}/tests/gpu/targets.cmake)
include(targets.cmake)
