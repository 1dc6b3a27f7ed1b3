find_package(Python3 3.11 REQUIRED)

foreach(name diagnostics grammar)
  add_test(NAME Manual.${name} COMMAND ${Python3_EXECUTABLE} -B tests/manual/${name}_test.py
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(Manual.${name} PROPERTIES ENVIRONMENT_MODIFICATION PATH=path_list_prepend:${PROJECT_BINARY_DIR})
endforeach()
