# The Python package. pip builds it as part of the whole project. Configured by itself, with
# `-C cmake.source-dir=tools/python`, it takes the library and the command from an installed dslc instead.
if(NOT TARGET dslc::dslc)
  cmake_minimum_required(VERSION 3.22)
  project(dslc_python LANGUAGES CXX)
  find_package(dslc REQUIRED)
endif()

find_package(Python 3.11 COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
if(NOT Python_FOUND)
  message(FATAL_ERROR "The package needs Python 3.11 or later, and its headers (on Debian, python3-dev).")
endif()
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_folder OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(nanobind CONFIG REQUIRED HINTS ${nanobind_folder})

file(GLOB sources CONFIGURE_DEPENDS core/*.cpp ../html/*.cpp)
# pip asks for the stable ABI from Python 3.12 on, and nanobind heeds this only then.
nanobind_add_module(dslc_python STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(dslc_python PRIVATE dslc::dslc $<TARGET_NAME_IF_EXISTS:dslc_flags>)
# For tools/html, and the helpers of dsl/support. All else comes from the public API.
target_include_directories(dslc_python PRIVATE ${CMAKE_CURRENT_SOURCE_DIR}/../..)
find_package(fmt 9 REQUIRED)
target_include_directories(dslc_python SYSTEM PRIVATE $<TARGET_PROPERTY:fmt::fmt-header-only,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_definitions(dslc_python PRIVATE DSLC_VERSION="${dslc_VERSION}")
# A private C++ library, since the one that comes with a Python may be older than the compiler's.
target_link_options(dslc_python PRIVATE -static-libstdc++ LINKER:--exclude-libs,ALL)

# With this folder of the build on PYTHONPATH, the package can be imported without installing it.
set(package ${CMAKE_CURRENT_BINARY_DIR}/dslc)
set_target_properties(dslc_python PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package} UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/dslc dslc/*.py dslc/*.pyi dslc/py.typed)
file(MAKE_DIRECTORY ${package})
foreach(file ${files})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/dslc/${file} ${package}/${file} SYMBOLIC)
endforeach()

if(SKBUILD)
  install(TARGETS dslc_python DESTINATION dslc COMPONENT python)
  if(TARGET dslc_cli)
    add_dependencies(dslc_python dslc_cli)
    install(TARGETS dslc_cli DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)
  else()
    install(PROGRAMS $<TARGET_FILE:dslc::cli> DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)
  endif()
endif()
