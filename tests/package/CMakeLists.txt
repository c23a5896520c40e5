# A user's project. check.sh builds a copy of it outside the source tree.
cmake_minimum_required(VERSION 3.25)
project(user LANGUAGES CXX)

if(ROUTE STREQUAL mpi)
  find_package(covey 0.1 REQUIRED COMPONENTS mpi)
  add_executable(user ranks.cpp)
  target_link_libraries(user PRIVATE covey::mpi)
  return()
endif()

if(COVEY_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(covey GIT_REPOSITORY ${COVEY_GIT_URL} GIT_TAG main)
  FetchContent_MakeAvailable(covey)
else()
  find_package(covey 0.1 REQUIRED)
endif()

add_executable(user quick_start.cpp)
target_link_libraries(user PRIVATE covey::covey)
