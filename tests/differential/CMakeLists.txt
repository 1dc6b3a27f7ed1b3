find_package(CLI11 2.1 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp generator/*.cpp sync/*.cpp)
add_executable(differential_tests ${sources})
target_link_libraries(differential_tests PRIVATE dslc_support dslc dslc_flags CLI11::CLI11)
target_include_directories(differential_tests PRIVATE ${PROJECT_SOURCE_DIR}/tests)
# Linked so that it also runs on another machine.
target_link_options(differential_tests PRIVATE -static-libstdc++ -static-libgcc)
set_target_properties(differential_tests PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
set_source_files_properties(main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -O0)
# Optimising the generator pays only in long runs.
if(DSLC_SANITIZE)
  target_compile_options(differential_tests PRIVATE -O0)
endif()

add_test(NAME Differential.RandomPrograms COMMAND differential_tests --count 300 --compiler ${CMAKE_CXX_COMPILER}
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
# This seed takes a converted integer 0 from 0, and the oracle must give +0.
add_test(NAME Differential.OracleKeepsTheSignOfZero
  COMMAND differential_tests --first 319128 --count 1 --compiler ${CMAKE_CXX_COMPILER}
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
# Between them, these seeds have each of the features that a campaign counts.
add_test(NAME Differential.SynchronisingPrograms
  COMMAND differential_tests --sync --first 5 --count 6 --schedules 2 --patience 600)
