foreach(example IN ITEMS demo kinect mnist quick_start)
  covey_add_program(covey_${example} ${example}.cpp)
  # Clang's static analyzer starts only from functions in the main file, so merging would blind it.
  set_target_properties(covey_${example} PROPERTIES UNITY_BUILD OFF)
endforeach()
