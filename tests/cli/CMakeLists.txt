dslc_test(cli USES nlohmann_json::nlohmann_json)
add_dependencies(cli_tests dslc_cli fake_cuda)
add_test(NAME Demo.VerifiesItsResult COMMAND demo WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
