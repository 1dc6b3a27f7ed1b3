if(NOT DSLC_INSTALL)
  return()
endif()

add_test(NAME Package.Installs COMMAND sh -c [[rm -rf "$2" && "$0" --install "$1" --prefix "$2"]]
  ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR} ${installed_prefix})
set_tests_properties(Package.Installs PROPERTIES FIXTURES_SETUP installed)
