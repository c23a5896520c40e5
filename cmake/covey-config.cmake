if(NOT TARGET covey::covey)
  include(${CMAKE_CURRENT_LIST_DIR}/covey-targets.cmake)
  if(CMAKE_CXX_COMPILER_LOADED) # A project in C or Fortran alone needs no Eigen.
    include(${CMAKE_CURRENT_LIST_DIR}/covey-dependencies.cmake)
    covey_link_dependencies(covey::covey)
    covey_add_mpi_target()
  endif()
endif()

if(covey_FIND_REQUIRED_mpi AND NOT TARGET covey::mpi)
  set(covey_FOUND FALSE)
  set(covey_NOT_FOUND_MESSAGE "The component mpi needs an MPI for C++, and CMake found none")
endif()
