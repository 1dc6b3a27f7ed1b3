# The language server is part of the dslc command, and not of the library.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(dslc_lsp OBJECT ${sources})
dslc_expose_folder(dslc_lsp tools/lsp)
target_link_libraries(dslc_lsp PRIVATE dslc_compile dslc_flags nlohmann_json::nlohmann_json)
# The parser and the checker take most of an answer's time, so this is built for a quick compile.
if(DSLC_SANITIZE)
  target_compile_options(dslc_lsp PRIVATE -O0)
elseif(CMAKE_CXX_FLAGS_RELEASE MATCHES -O3)
  target_compile_options(dslc_lsp PRIVATE $<$<CONFIG:Release>:-Og>)
endif()

# What an editor says of a built-in is what the manual says.
set(pages "")
foreach(page builtins language tensor-cores)
  set(path ${PROJECT_SOURCE_DIR}/docs/${page}.md)
  file(READ ${path} text)
  string(MAKE_C_IDENTIFIER ${page} name)
  string(APPEND pages "constexpr std::string_view ${name}_page = R\"manual(${text})manual\";\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
endforeach()
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/manual_pages.new "${pages}")
configure_file(${CMAKE_CURRENT_BINARY_DIR}/manual_pages.new manual_pages.inc COPYONLY) # Only if it has changed.
target_include_directories(dslc_lsp PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
