# Settings for covey's own tests, examples and benchmarks. None of them reaches covey::covey.
function(covey_configure_program target)
  target_link_libraries(${target} PRIVATE covey::covey)
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF)
  if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
    # Indices are signed, as in Eigen, so every std::vector subscript is a sign conversion.
    target_compile_options(${target} PRIVATE
      -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion)
  endif()
endfunction()

function(covey_add_program target)
  add_executable(${target} ${ARGN})
  covey_configure_program(${target})
endfunction()

function(covey_configure_fortran target)
  if(CMAKE_Fortran_COMPILER_ID STREQUAL "GNU")
    target_compile_options(${target} PRIVATE
      $<$<COMPILE_LANGUAGE:Fortran>:-std=f2018 -Wall -Wextra -Wno-compare-reals>)
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD OFF)
endfunction()
