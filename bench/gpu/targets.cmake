find_package(ZLIB)
if(ZLIB_FOUND AND (TARGET covey::opencl OR TARGET covey::cuda))
  covey_add_program(covey_gpu_bench EXCLUDE_FROM_ALL
    ${CMAKE_CURRENT_LIST_DIR}/main.cpp ${CMAKE_CURRENT_LIST_DIR}/../sharding/data_sets.cpp)
  target_link_libraries(covey_gpu_bench PRIVATE
    ZLIB::ZLIB $<TARGET_NAME_IF_EXISTS:covey::opencl> $<TARGET_NAME_IF_EXISTS:covey::cuda>)
endif()
