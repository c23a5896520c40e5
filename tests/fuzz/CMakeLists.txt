# The libFuzzer targets. They need Clang and flags of their own, so run.sh builds them apart.
cmake_minimum_required(VERSION 3.25)
project(covey_fuzz LANGUAGES CXX)

add_compile_options(-O1 -g1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
add_compile_definitions(_GLIBCXX_ASSERTIONS)
add_link_options(-fsanitize=fuzzer,address,undefined)

set(COVEY_BUILD_PROGRAM ON)
add_subdirectory(../.. covey EXCLUDE_FROM_ALL)

foreach(parser IN ITEMS array checkpoint model table)
  covey_add_program(fuzz_${parser} ${parser}.cpp)
  target_link_libraries(fuzz_${parser} PRIVATE covey_output)
endforeach()
