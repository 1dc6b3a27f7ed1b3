# `cmake --install` and `cpack`. What they make holds no absolute path, so it may be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/dslc)

install(TARGETS dslc EXPORT dslc INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/dslc TYPE INCLUDE)

# The manual, and what it links to, each at its place in the checkout.
install(FILES README.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE)
install(FILES bench/README.md bench/swizzles.dsl DESTINATION ${CMAKE_INSTALL_DOCDIR}/bench)
install(DIRECTORY dsl/std DESTINATION ${CMAKE_INSTALL_DOCDIR}/dsl FILES_MATCHING PATTERN *.dsl)
install(DIRECTORY tools/editors DESTINATION ${CMAKE_INSTALL_DOCDIR}/tools USE_SOURCE_PERMISSIONS)

if(TARGET dslc_cli)
  set_target_properties(dslc_cli PROPERTIES EXPORT_NAME cli EXCLUDE_FROM_ALL FALSE)
  install(TARGETS dslc_cli EXPORT dslc)
endif()

install(EXPORT dslc NAMESPACE dslc:: FILE dslc-targets.cmake DESTINATION ${package_folder})
# Each release keeps what the earlier ones offered.
write_basic_package_version_file(dslc-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/dslc-config.cmake cmake/dslc-add-kernels.cmake ${PROJECT_BINARY_DIR}/dslc-config-version.cmake
  DESTINATION ${package_folder})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
  string(TOLOWER dslc-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR} CPACK_PACKAGE_FILE_NAME)
  set(CPACK_STRIP_FILES ON)
  include(CPack)
endif()
