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

# Defines covey::opencl and covey::cuda where their headers are. Further arguments go to add_library.
function(covey_add_gpu_targets)
  find_package(OpenCL QUIET)
  if(OpenCL_FOUND AND NOT TARGET covey::opencl)
    add_library(covey::opencl INTERFACE IMPORTED ${ARGN})
    target_compile_definitions(covey::opencl INTERFACE COVEY_HAS_OPENCL)
    target_link_libraries(covey::opencl INTERFACE covey::covey OpenCL::OpenCL)
  endif()

  # The driver and NVRTC are loaded at run time, so neither is linked and nvcc is not needed.
  find_program(COVEY_NVCC nvcc)
  cmake_path(GET COVEY_NVCC PARENT_PATH toolkit_bin)
  find_path(COVEY_CUDA_INCLUDE_DIR nvrtc.h PATH_SUFFIXES include
    HINTS ${CUDAToolkit_ROOT} ENV CUDAToolkit_ROOT ENV CUDA_PATH ${toolkit_bin}/.. /usr/local/cuda)
  find_library(COVEY_NVRTC_LIBRARY nvrtc PATH_SUFFIXES lib64 lib HINTS ${COVEY_CUDA_INCLUDE_DIR}/..)
  mark_as_advanced(COVEY_NVCC COVEY_CUDA_INCLUDE_DIR COVEY_NVRTC_LIBRARY)
  if(EXISTS ${COVEY_CUDA_INCLUDE_DIR}/cuda.h AND COVEY_NVRTC_LIBRARY AND NOT TARGET covey::cuda)
    cmake_path(GET COVEY_NVRTC_LIBRARY PARENT_PATH library_folder)
    add_library(covey::cuda INTERFACE IMPORTED ${ARGN})
    target_include_directories(covey::cuda INTERFACE ${COVEY_CUDA_INCLUDE_DIR})
    target_compile_definitions(covey::cuda INTERFACE
      COVEY_HAS_CUDA COVEY_CUDA_LIBRARY_DIR="${library_folder}")
    target_link_libraries(covey::cuda INTERFACE covey::covey ${CMAKE_DL_LIBS})
  endif()
endfunction()

# Defines covey::mpi where there is an MPI. Further arguments go to add_library.
function(covey_add_mpi_target)
  find_package(MPI QUIET COMPONENTS CXX)
  if(MPI_CXX_FOUND AND NOT TARGET covey::mpi)
    add_library(covey::mpi INTERFACE IMPORTED ${ARGN})
    target_link_libraries(covey::mpi INTERFACE covey::covey MPI::MPI_CXX)
  endif()
endfunction()
