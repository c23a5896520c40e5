find_package(Catch2 REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
include(Catch)

include(instances.cmake)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
list(FILTER support_sources EXCLUDE REGEX "_test\\.cpp$")
add_library(covey_test_support OBJECT data.cpp ${support_sources})
covey_configure_program(covey_test_support)
target_include_directories(covey_test_support PUBLIC .)
target_link_libraries(covey_test_support PUBLIC
  covey_instances Catch2::Catch2WithMain Threads::Threads ZLIB::ZLIB)
target_compile_definitions(covey_test_support PUBLIC
  COVEY_TEST_BINARY_DIR="${CMAKE_CURRENT_BINARY_DIR}")
target_precompile_headers(covey_test_support PRIVATE catch.hpp instances.hpp)

# Each folder of *_test.cpp files becomes the program FOLDER_tests, with the ctest label FOLDER.
file(GLOB test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.cpp)
if(NOT TARGET covey_program)
  list(FILTER test_sources EXCLUDE REGEX "^cli/program_")
endif()
if(NOT TARGET covey::c)
  list(FILTER test_sources EXCLUDE REGEX "^bindings/")
endif()
list(TRANSFORM test_sources REPLACE "/.*" "" OUTPUT_VARIABLE folders)
list(REMOVE_DUPLICATES folders)
foreach(folder IN LISTS folders)
  set(sources ${test_sources})
  list(FILTER sources INCLUDE REGEX "^${folder}/")
  covey_add_program(${folder}_tests ${sources})
  target_link_libraries(${folder}_tests PRIVATE covey_test_support)
  target_precompile_headers(${folder}_tests REUSE_FROM covey_test_support)
  catch_discover_tests(${folder}_tests TEST_PREFIX ${folder}/
    PROPERTIES LABELS ${folder} SKIP_REGULAR_EXPRESSION "COVEY_DATA_DIR is unset")
endforeach()

file(GLOB kmeans_support_sources CONFIGURE_DEPENDS support/kmeans/*.cpp)
add_library(covey_kmeans_support STATIC ${kmeans_support_sources})
covey_configure_program(covey_kmeans_support)
covey_share_instances(covey_kmeans_support)
# Its wide generic vectors are passed only to inlined functions, so their ABI does not matter.
target_compile_options(covey_kmeans_support PRIVATE -Wno-psabi)
target_link_libraries(backend_tests PRIVATE covey_kmeans_support)
target_link_libraries(kmeans_tests PRIVATE covey_kmeans_support)

target_link_libraries(cli_tests PRIVATE covey_input)
if(TARGET covey_program)
  find_package(nlohmann_json REQUIRED)
  target_link_libraries(cli_tests PRIVATE nlohmann_json::nlohmann_json util)
  set_source_files_properties(cli/program_test.cpp cli/program_faults_test.cpp PROPERTIES
    COMPILE_DEFINITIONS COVEY_PROGRAM="${PROJECT_BINARY_DIR}/bin/covey")
  add_dependencies(cli_tests covey_program)
endif()

if(TARGET covey::c)
  target_link_libraries(bindings_tests PRIVATE covey::c)
  if(COVEY_INSTALL)
    add_test(NAME bindings/installed
      COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/bindings/check_install.sh ${PROJECT_BINARY_DIR})
    set_tests_properties(bindings/installed PROPERTIES LABELS "bindings;package")
  endif()
endif()

set(routes install archive fetch)
if(TARGET covey::mpi)
  list(APPEND routes mpi)
endif()
foreach(route IN LISTS routes)
  add_test(NAME package/${route}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package/check.sh ${route} ${PROJECT_SOURCE_DIR})
  set_tests_properties(package/${route} PROPERTIES
    LABELS package ENVIRONMENT CXX=${CMAKE_CXX_COMPILER})
endforeach()

if(COVEY_BUILD_EXAMPLES)
  get_property(examples DIRECTORY ../examples PROPERTY BUILDSYSTEM_TARGETS)
  list(FILTER examples EXCLUDE REGEX fortran)
  covey_share_instances(${examples})

  add_test(NAME examples/demo COMMAND covey_demo demo.svg)
  add_test(NAME examples/mnist
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/examples/check_mnist.sh $<TARGET_FILE:covey_mnist>)
  add_test(NAME examples/kinect
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/examples/check_kinect.sh $<TARGET_FILE:covey_kinect>)
  add_test(NAME examples/vector_index
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/examples/check_vector_index.sh
      $<TARGET_FILE:covey_vector_index>)
  set_tests_properties(examples/demo PROPERTIES PASS_REGULAR_EXPRESSION "ARI +(1|0\\.9).*Plot")
  set_tests_properties(examples/demo examples/kinect examples/mnist examples/vector_index
    PROPERTIES LABELS examples SKIP_RETURN_CODE 77)

  function(covey_check_example example script)
    if(TARGET covey_${example})
      add_test(NAME examples/${example}
        COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/examples/${script} $<TARGET_FILE:covey_${example}>)
      set_tests_properties(examples/${example} PROPERTIES LABELS examples SKIP_RETURN_CODE 77)
    endif()
  endfunction()
  covey_check_example(merge_particles check_particles.sh)
  covey_check_example(merge_particles_fortran check_particles.sh)
  if(TARGET covey_merge_particles_fortran) # Fortran never frees a main program's arrays.
    set_property(TEST examples/merge_particles_fortran PROPERTY
      ENVIRONMENT ASAN_OPTIONS=detect_leaks=0)
  endif()
  covey_check_example(quantize_colors check_colors.sh)
  add_test(NAME examples/custom_backend COMMAND covey_custom_backend)
  set_tests_properties(examples/custom_backend PROPERTIES LABELS examples)
endif()

include(sharding/targets.cmake)
include(soundness/targets.cmake)
include(gpu/targets.cmake)
covey_share_instances(covey_sharding_support)
foreach(program IN ITEMS gpu_tests mpi_tests)
  if(TARGET ${program})
    target_precompile_headers(${program} REUSE_FROM covey_test_support)
  endif()
endforeach()
include(header_check.cmake)
