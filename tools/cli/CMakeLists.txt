find_package(CLI11 2.1 REQUIRED)

add_subdirectory(../lsp ${PROJECT_BINARY_DIR}/tools/lsp)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp ../html/*.cpp)
add_executable(dslc_cli ${sources})
add_executable(dslc::cli ALIAS dslc_cli)
dslc_expose_folder(dslc_cli tools/cli)
dslc_expose_folder(dslc_cli tools/html)
target_link_libraries(dslc_cli PRIVATE dslc_lsp dslc_support dslc_compile dslc_tune dslc dslc_flags CLI11::CLI11 nlohmann_json::nlohmann_json)
set_target_properties(dslc_cli PROPERTIES OUTPUT_NAME dslc RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_compile_definitions(dslc_cli PRIVATE DSLC_VERSION="${PROJECT_VERSION}")
# The library does the work, and CLI11 is slow to optimise.
target_compile_options(dslc_cli PRIVATE $<$<CONFIG:Release>:-O1>)

# Loading libstdc++ takes longer than compiling a kernel. Without it the program also runs on other machines.
target_link_options(dslc_cli PRIVATE -static-libstdc++ -static-libgcc)
