# A user's project without C++, which gets the bindings from an install.
cmake_minimum_required(VERSION 3.25)
project(user LANGUAGES C)
find_package(covey 0.1 REQUIRED)
enable_testing()

add_executable(c_user user.c)
target_compile_options(c_user PRIVATE -std=c99 -Wall -Wextra -Wpedantic -Werror)
target_link_libraries(c_user PRIVATE covey::c)
add_test(NAME c COMMAND c_user)

if(TARGET covey::fortran)
  enable_language(Fortran)
  add_executable(fortran_user user.f90)
  target_link_libraries(fortran_user PRIVATE covey::fortran)
  add_test(NAME fortran COMMAND fortran_user)
  add_test(NAME fortran_without_stat COMMAND sh -c "! $<TARGET_FILE:fortran_user> stop")
  set_tests_properties(fortran_without_stat PROPERTIES
    PASS_REGULAR_EXPRESSION "ERROR STOP covey: eps is -1")
endif()
