# A communicator hides its type, so the thread tests and the MPI tests share one compiled fit.
add_library(covey_sharding_support STATIC sharding/support.cpp)
covey_configure_program(covey_sharding_support)
target_include_directories(covey_sharding_support PRIVATE .)
target_link_libraries(sharding_tests PRIVATE covey_sharding_support)

if(NOT TARGET covey::mpi)
  message(WARNING "CMake found no MPI, so the mpirun tests are left out")
  return()
endif()

covey_add_program(mpi_tests sharding/mpi/ranks.cpp)
target_link_libraries(mpi_tests PRIVATE covey::mpi covey_sharding_support covey_test_support)
# It has its own main, and must say so before Catch2 is included.
set_source_files_properties(sharding/mpi/ranks.cpp PROPERTIES
  SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)

set(mpirun ${PROJECT_SOURCE_DIR}/cmake/mpirun-here.sh)
set(scripts ${CMAKE_CURRENT_SOURCE_DIR}/sharding/mpi)
set(jobs mpi/killed-and-resumed)
add_test(NAME mpi/killed-and-resumed
  COMMAND ${scripts}/kill_and_resume.sh ${mpirun} $<TARGET_FILE:mpi_tests>)
# Ranks must take the cases in one order, and Catch2 3 would shuffle them for each.
foreach(ranks RANGE 1 4)
  add_test(NAME mpi/${ranks}-ranks
    COMMAND ${mpirun} ${ranks} $<TARGET_FILE:mpi_tests> --order decl)
  list(APPEND jobs mpi/${ranks}-ranks)
endforeach()
if(COVEY_BUILD_EXAMPLES)
  add_test(NAME mpi/example
    COMMAND ${scripts}/check_example.sh ${mpirun} $<TARGET_FILE:covey_mpi_npy>)
  list(APPEND jobs mpi/example)
endif()
# Open MPI does not free all that it allocates.
set_tests_properties(${jobs} PROPERTIES
  LABELS mpi TIMEOUT 120 ENVIRONMENT "OMP_NUM_THREADS=1;ASAN_OPTIONS=detect_leaks=0")
