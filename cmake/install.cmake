include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_directory ${CMAKE_INSTALL_DATADIR}/cmake/covey)
write_basic_package_version_file(covey-config-version.cmake
  COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)

install(DIRECTORY include/ TYPE INCLUDE)
install(TARGETS covey EXPORT covey-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT covey-targets NAMESPACE covey:: DESTINATION ${package_directory})
install(FILES cmake/covey-config.cmake cmake/covey-dependencies.cmake
  ${PROJECT_BINARY_DIR}/covey-config-version.cmake DESTINATION ${package_directory})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/covey)

if(PROJECT_IS_TOP_LEVEL) # A build has one CPack configuration, and it is the parent's.
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME covey-${PROJECT_VERSION})
  include(CPack)
endif()
