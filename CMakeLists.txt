cmake_minimum_required(VERSION 3.25)
project(covey VERSION 0.1.0 DESCRIPTION "Fast, exact clustering" LANGUAGES CXX)

option(COVEY_BUILD_TESTS "Build the test suite" ${PROJECT_IS_TOP_LEVEL})
option(COVEY_BUILD_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(COVEY_BUILD_BENCH "Build the benchmarks" OFF)
option(COVEY_INSTALL "Generate the install and package rules" ${PROJECT_IS_TOP_LEVEL})

add_library(covey INTERFACE)
add_library(covey::covey ALIAS covey)
target_compile_features(covey INTERFACE cxx_std_20)
target_include_directories(covey INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)

include(cmake/covey-dependencies.cmake)
covey_link_dependencies(covey)

include(cmake/programs.cmake)
if(COVEY_INSTALL)
  include(cmake/install.cmake)
endif()
if(COVEY_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
