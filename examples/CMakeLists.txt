foreach(example IN ITEMS demo kinect mnist quick_start vector_index)
  covey_add_program(covey_${example} ${example}.cpp)
  # Clang's static analyzer starts only from functions in the main file, so merging would blind it.
  set_target_properties(covey_${example} PROPERTIES UNITY_BUILD OFF)
endforeach()

if(TARGET covey::mpi)
  covey_add_program(covey_mpi_npy mpi_npy.cpp)
  target_link_libraries(covey_mpi_npy PRIVATE covey::mpi)
  set_target_properties(covey_mpi_npy PROPERTIES UNITY_BUILD OFF)
endif()
