foreach(example IN ITEMS custom_backend demo kinect merge_particles mnist quick_start vector_index)
  covey_add_program(covey_${example} ${example}.cpp)
  # Clang's static analyzer starts only from functions in the main file, so merging would blind it.
  set_target_properties(covey_${example} PROPERTIES UNITY_BUILD OFF)
endforeach()

if(TARGET covey::mpi)
  covey_add_program(covey_mpi_npy mpi_npy.cpp)
  target_link_libraries(covey_mpi_npy PRIVATE covey::mpi)
  set_target_properties(covey_mpi_npy PROPERTIES UNITY_BUILD OFF)
endif()

target_link_libraries(covey_demo PRIVATE covey_plot)

find_path(STB_INCLUDE_DIR stb_image.h PATH_SUFFIXES stb)
if(STB_INCLUDE_DIR)
  covey_add_program(covey_quantize_colors quantize_colors.cpp stb.cpp)
  target_include_directories(covey_quantize_colors SYSTEM PRIVATE ${STB_INCLUDE_DIR})
  set_target_properties(covey_quantize_colors PROPERTIES UNITY_BUILD OFF)
else()
  message(STATUS "covey: stb was not found, so the colour quantisation example is left out")
endif()

if(TARGET covey::fortran)
  add_executable(covey_merge_particles_fortran merge_particles.f90)
  covey_configure_fortran(covey_merge_particles_fortran)
  target_link_libraries(covey_merge_particles_fortran PRIVATE covey::fortran)
endif()
