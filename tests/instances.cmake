# Compiles the library's slow templates once, and precompiles the header that says so. With
# CMAKE_DISABLE_PRECOMPILE_HEADERS, each file sees only what it includes and compiles what it uses.
add_library(covey_instances STATIC instances.cpp)
covey_configure_program(covey_instances)
target_include_directories(covey_instances PUBLIC .)
target_precompile_headers(covey_instances PRIVATE instances.hpp)

function(covey_share_instances)
  foreach(target IN LISTS ARGN)
    target_link_libraries(${target} PRIVATE covey_instances)
    target_precompile_headers(${target} REUSE_FROM covey_instances)
  endforeach()
endfunction()
