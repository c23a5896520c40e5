# Shared, so that a C or Fortran program needs neither Eigen nor C++'s and OpenMP's link flags.
add_library(covey_c SHARED c/boundary.cpp c/density.cpp c/kmeans.cpp)
add_library(covey::c ALIAS covey_c)
covey_configure_program(covey_c)
target_include_directories(covey_c PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/c>)
# Raise SOVERSION when a struct or a signature of covey.h changes. There is no VERSION: it would name
# the file, so an install could overwrite the one that another SOVERSION's link points to.
set_target_properties(covey_c PROPERTIES
  EXPORT_NAME c PUBLIC_HEADER c/covey.h SOVERSION 1
  CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
if(CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF")
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/c/exports.map)
  target_link_options(covey_c PRIVATE LINKER:--version-script=${exports})
  set_target_properties(covey_c PROPERTIES LINK_DEPENDS ${exports})
endif()
if(COVEY_INSTALL)
  install(TARGETS covey_c EXPORT covey-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
endif()

if(COVEY_BUILD_FORTRAN)
  set(modules ${CMAKE_CURRENT_BINARY_DIR}/modules)
  add_library(covey_fortran STATIC
    fortran/base.f90 fortran/covey.f90 fortran/double.f90 fortran/float.f90)
  add_library(covey::fortran ALIAS covey_fortran)
  covey_configure_fortran(covey_fortran)
  target_link_libraries(covey_fortran PUBLIC covey_c)
  target_include_directories(covey_fortran PUBLIC $<BUILD_INTERFACE:${modules}>)
  set_target_properties(covey_fortran PROPERTIES
    EXPORT_NAME fortran Fortran_MODULE_DIRECTORY ${modules} POSITION_INDEPENDENT_CODE ON)
  if(COVEY_INSTALL)
    set(installed_modules ${CMAKE_INSTALL_LIBDIR}/covey/fortran)
    install(TARGETS covey_fortran EXPORT covey-targets INCLUDES DESTINATION ${installed_modules})
    install(DIRECTORY ${modules}/ DESTINATION ${installed_modules})
  endif()
endif()
