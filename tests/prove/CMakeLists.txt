dslc_test(prove USES dslc_prove_driver dslc_dsl_prove)
target_sources(prove_tests PRIVATE ../cli/workspace.cpp)
add_dependencies(prove_tests dslc_cli fake_z3)

add_library(fake_z3 MODULE fake_z3/fake_z3.cpp)
target_link_libraries(fake_z3 PRIVATE dslc_flags ${CMAKE_DL_LIBS})
set_target_properties(fake_z3 PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

add_subdirectory(campaign)
