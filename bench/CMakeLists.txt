find_package(benchmark REQUIRED)
find_package(nanoflann REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)

covey_add_program(covey_bench
  main.cpp density.cpp distances.cpp fits.cpp large_data.cpp metrics.cpp queries.cpp refining.cpp
  size_limits.cpp fma_peak.cpp nanoflann_lloyd.cpp)
target_link_libraries(covey_bench PRIVATE benchmark::benchmark nanoflann::nanoflann)
set_source_files_properties(fma_peak.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)

# The comparison times this target's compile command.
add_library(covey_one_file OBJECT ../examples/quick_start.cpp)
covey_configure_program(covey_one_file)

# The reproductions of the papers on sharding. `make papers` builds them.
find_package(ZLIB)
if(TARGET covey::mpi AND ZLIB_FOUND)
  covey_add_program(covey_papers EXCLUDE_FROM_ALL
    sharding/main.cpp sharding/data_sets.cpp sharding/durut.cpp sharding/wolff.cpp)
  target_link_libraries(covey_papers PRIVATE covey::mpi ZLIB::ZLIB)
endif()

if(TARGET covey::fortran)
  covey_add_program(covey_bindings_bench EXCLUDE_FROM_ALL bindings/main.cpp)
  add_library(covey_fortran_calls STATIC EXCLUDE_FROM_ALL bindings/calls.f90)
  covey_configure_fortran(covey_fortran_calls)
  target_link_libraries(covey_fortran_calls PUBLIC covey::fortran)
  target_link_libraries(covey_bindings_bench PRIVATE covey_fortran_calls)
endif()
