# A user's project without C++, which gets the bindings from an install.
cmake_minimum_required(VERSION 3.25)
project(user LANGUAGES C)
find_package(covey 0.1 REQUIRED)
enable_testing()

foreach(program IN ITEMS user earlier)
  add_executable(c_${program} ${program}.c)
  target_compile_options(c_${program} PRIVATE -std=c99 -Wall -Wextra -Wpedantic -Werror)
  target_link_libraries(c_${program} PRIVATE covey::c)
  add_test(NAME c_${program} COMMAND c_${program})
endforeach()

if(TARGET covey::fortran)
  enable_language(Fortran)
  add_executable(fortran_user user.f90)
  target_link_libraries(fortran_user PRIVATE covey::fortran)
  add_test(NAME fortran COMMAND fortran_user)
  add_test(NAME fortran_without_stat COMMAND sh -c "! $<TARGET_FILE:fortran_user> stop")
  set_tests_properties(fortran_without_stat PROPERTIES
    PASS_REGULAR_EXPRESSION "ERROR STOP covey: eps is -1")
endif()
