dslc_test(prove USES dslc_prove_driver)
target_sources(prove_tests PRIVATE ../cli/workspace.cpp)
add_dependencies(prove_tests dslc_cli)

add_subdirectory(campaign)
