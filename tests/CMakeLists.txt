find_package(GTest REQUIRED)
include(GoogleTest)
find_package(Python3 3.11 REQUIRED)

find_program(DSLC_PTXAS ptxas HINTS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES bin REQUIRED)

# dslc_test(sim USES dslc_sim) makes the program sim_tests from the sources in tests/sim.
# USES names the layers whose internal headers the tests include.
function(dslc_test folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES")
  file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tests/${folder}/*.cpp)
  add_executable(${folder}_tests ${sources})
  target_link_libraries(${folder}_tests PRIVATE ${arg_USES} dslc dslc_flags GTest::gmock GTest::gtest_main)
  target_include_directories(${folder}_tests PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  # Tests hold little logic of their own and compile several times faster unoptimised.
  target_compile_options(${folder}_tests PRIVATE -O0)
  set_target_properties(${folder}_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  # Tests name their files relative to the repository's root, so they also run on another machine.
  gtest_discover_tests(${folder}_tests WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} DISCOVERY_MODE PRE_TEST
    PROPERTIES LABELS ${folder} ENVIRONMENT DSLC_PTXAS=${DSLC_PTXAS})
endfunction()

# dslc_installed_test(name command...) runs a script as a user of this build, once it has been installed.
set(installed_prefix ${CMAKE_CURRENT_BINARY_DIR}/installed)
function(dslc_installed_test name)
  add_test(NAME ${name} COMMAND ${ARGN} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set(environment DSLC_PREFIX=${installed_prefix} DSLC_PTXAS=${DSLC_PTXAS} PYTHONDONTWRITEBYTECODE=1
    CXX=${CMAKE_CXX_COMPILER} CMAKE_GENERATOR=${CMAKE_GENERATOR})
  if(DSLC_SANITIZE)
    list(APPEND environment LDFLAGS=-fsanitize=${DSLC_SANITIZE})
  endif()
  set_tests_properties(${name} PROPERTIES FIXTURES_REQUIRED installed ENVIRONMENT "${environment}"
    ENVIRONMENT_MODIFICATION PATH=path_list_prepend:${installed_prefix}/bin)
endfunction()

# Each suite's folder declares itself.
file(GLOB suites CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/*/CMakeLists.txt)
foreach(suite ${suites})
  get_filename_component(folder ${suite} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
