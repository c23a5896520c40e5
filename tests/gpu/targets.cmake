# One process runs many cases here, as each process must load the compiled kernels anew.
if(NOT TARGET covey::opencl AND NOT TARGET covey::cuda)
  message(WARNING "CMake found neither OpenCL nor CUDA, so the GPU tests are left out")
  return()
endif()

covey_add_program(gpu_tests ${CMAKE_CURRENT_LIST_DIR}/backends.cpp ${CMAKE_CURRENT_LIST_DIR}/device.cpp)
target_link_libraries(gpu_tests PRIVATE
  covey_test_support covey_kmeans_support covey_sharding_support)
set_target_properties(gpu_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

function(covey_add_gpu_test name filter)
  add_test(NAME gpu/${name} COMMAND gpu_tests ${filter})
  # PoCL and NVRTC do not free all that they allocate.
  set_tests_properties(gpu/${name} PROPERTIES LABELS gpu TIMEOUT 600 ENVIRONMENT
    "ASAN_OPTIONS=detect_leaks=0;OMP_WAIT_POLICY=passive;${ARGN}")
endfunction()

if(TARGET covey::opencl)
  target_sources(gpu_tests PRIVATE ${CMAKE_CURRENT_LIST_DIR}/opencl.cpp)
  target_link_libraries(gpu_tests PRIVATE covey::opencl)
  if(TARGET cli_tests)
    target_compile_definitions(cli_tests PRIVATE COVEY_HAS_OPENCL)
  endif()
  covey_add_gpu_test(opencl "~[.]")
  covey_add_gpu_test(no-opencl-driver "[no-opencl-driver]"
    OCL_ICD_VENDORS=${CMAKE_CURRENT_BINARY_DIR}/no-vendors OCL_ICD_FILENAMES=)
endif()

if(TARGET covey::cuda)
  target_sources(gpu_tests PRIVATE ${CMAKE_CURRENT_LIST_DIR}/cuda.cpp)
  if(TARGET covey::opencl)
    target_sources(gpu_tests PRIVATE ${CMAKE_CURRENT_LIST_DIR}/stand_in.cpp)
  endif()
  target_link_libraries(gpu_tests PRIVATE covey::cuda)
  covey_add_gpu_test(nvrtc "[nvrtc]")
endif()
