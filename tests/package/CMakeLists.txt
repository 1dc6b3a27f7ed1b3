if(NOT DSLC_INSTALL)
  return()
endif()

add_test(NAME Package.Installs COMMAND sh -c [[rm -rf "$2" && "$0" --install "$1" --prefix "$2"]]
  ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR} ${installed_prefix})
set_tests_properties(Package.Installs PROPERTIES FIXTURES_SETUP installed)

dslc_installed_test(Package.ServesAConsumer tests/package/check_consumer.sh ${installed_prefix})
dslc_installed_test(Package.AnotherHostPlansTheSameLaunch
  ${CMAKE_COMMAND} -E env PYTHONPATH=examples/manifest ${Python3_EXECUTABLE} tests/package/launch_plan_test.py)
