# Links Eigen and, where the compiler has it, OpenMP. The installed package runs this too, so that
# the consumer's compiler decides about OpenMP, not the one that happened to install the headers.
function(covey_link_dependencies target)
  if(NOT TARGET Eigen3::Eigen)
    # No version range admits both 3.4.0 and 5, so the version is checked afterwards.
    find_package(Eigen3 REQUIRED NO_MODULE)
    if(Eigen3_VERSION VERSION_LESS 3.4)
      message(FATAL_ERROR "covey needs Eigen 3.4 or later; ${Eigen3_DIR} has ${Eigen3_VERSION}")
    endif()
  endif()
  target_link_libraries(${target} INTERFACE $<BUILD_INTERFACE:Eigen3::Eigen>)

  find_package(OpenMP QUIET COMPONENTS CXX)
  if(OpenMP_CXX_FOUND)
    target_link_libraries(${target} INTERFACE $<BUILD_INTERFACE:OpenMP::OpenMP_CXX>)
  else()
    message(STATUS "covey: the compiler has no OpenMP, so covey will use one thread")
  endif()

  find_package(Threads REQUIRED)
  target_link_libraries(${target} INTERFACE $<BUILD_INTERFACE:Threads::Threads>)
endfunction()

# Defines covey::mpi where there is an MPI. Further arguments go to add_library.
function(covey_add_mpi_target)
  find_package(MPI QUIET COMPONENTS CXX)
  if(MPI_CXX_FOUND AND NOT TARGET covey::mpi)
    add_library(covey::mpi INTERFACE IMPORTED ${ARGN})
    target_link_libraries(covey::mpi INTERFACE covey::covey MPI::MPI_CXX)
  endif()
endfunction()
