find_package(CLI11 2.1 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(prove_campaign ${sources} ../../differential/workers.cpp)
target_link_libraries(prove_campaign PRIVATE dslc_prove_driver dslc_support dslc dslc_flags CLI11::CLI11)
target_include_directories(prove_campaign PRIVATE ${PROJECT_SOURCE_DIR}/tests)
# The time goes to the solver and the simulator.
target_compile_options(prove_campaign PRIVATE -O0)
set_target_properties(prove_campaign PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

# On a busy machine fewer are proved in time, which fails nothing.
add_test(NAME Soundness.NothingThatIsProvedFaults COMMAND prove_campaign --count 240 --timeout 0.5 --work 20000
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(Soundness.NothingThatIsProvedFaults PROPERTIES LABELS prove)
