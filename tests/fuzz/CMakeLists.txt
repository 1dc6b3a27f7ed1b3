# The libFuzzer targets. run.sh builds them as programs; any other build only keeps them compiling.
function(dslc_fuzzer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;SOURCES")
  if(CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
    add_executable(fuzz_${name} ${name}.cpp ${arg_SOURCES})
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(fuzz_${name} OBJECT ${name}.cpp)
  endif()
  target_link_libraries(fuzz_${name} PRIVATE ${arg_USES} dslc_flags)
endfunction()

dslc_fuzzer(source USES dslc_dsl_source dslc)
dslc_fuzzer(ptx USES dslc_sim dslc_support)

file(GLOB data_sources CONFIGURE_DEPENDS
  ${PROJECT_SOURCE_DIR}/tools/cli/data/*.cpp ${PROJECT_SOURCE_DIR}/tools/cli/system/*_file.cpp)
dslc_fuzzer(npy USES dslc_support SOURCES ${data_sources})
dslc_expose_folder(fuzz_npy tools/cli)
