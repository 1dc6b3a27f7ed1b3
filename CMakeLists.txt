cmake_minimum_required(VERSION 3.22)
project(dslc VERSION 0.1.0 LANGUAGES CXX)

option(DSLC_BUILD_PROGRAMS "Build the dslc command and the examples" ${PROJECT_IS_TOP_LEVEL})
option(DSLC_INSTALL "Let `cmake --install` and CPack package dslc" ${PROJECT_IS_TOP_LEVEL})
option(DSLC_BUILD_TESTS "Build the tests (they need GoogleTest and ptxas)" OFF)
option(DSLC_BUILD_BENCH "Build the benchmarks (some need the CUDA toolkit)" OFF)
option(DSLC_BUILD_PYTHON "Build the Python package (it needs nanobind)" OFF)
option(DSLC_WARNINGS_AS_ERRORS "Treat compiler warnings as errors" OFF)
set(DSLC_SANITIZE "" CACHE STRING "The sanitizers to build with, such as address,undefined or thread")

# Whoever configures the tests without a preset is likely to edit files, and to want only those compiled again.
if(DSLC_BUILD_TESTS)
  set(unity_by_default OFF)
else()
  set(unity_by_default ON)
endif()
option(DSLC_UNITY_BUILD "Compile each layer as one file, which is much quicker from scratch" ${unity_by_default})
if(DSLC_UNITY_BUILD)
  set(CMAKE_UNITY_BUILD ON)
  set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
endif()

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)

find_package(Boost 1.81 REQUIRED CONFIG)
find_package(fmt 9 REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED) # From 3.11 on, each version has symbols of its own.
find_package(Threads REQUIRED)

include(cmake/layers.cmake)
include(cmake/library.cmake)
include(cmake/dslc-add-kernels.cmake)

# Each folder is a layer, and can include only the headers of the layers it names.
dslc_layer(support     FOLDERS dsl/support)
dslc_layer(contract    FOLDERS dsl/contract USES support)
dslc_layer(manifest    FOLDERS runtime/manifest USES contract LIBRARIES nlohmann_json::nlohmann_json)
dslc_layer(dsl/source  USES support)
dslc_layer(dsl/syntax  USES dsl/source)
dslc_layer(dsl/ir      USES dsl/source contract)
dslc_layer(dsl/typed   USES dsl/ir contract)
dslc_layer(dsl/check   USES dsl/syntax dsl/typed)
dslc_layer(dsl/lower   USES dsl/typed)
dslc_layer(dsl/analysis USES dsl/ir)
dslc_layer(dsl/opt     USES dsl/analysis)
dslc_layer(dsl/layout  USES dsl/lower dsl/opt)
dslc_layer(dsl/prove   USES dsl/opt LIBRARIES ${CMAKE_DL_LIBS})
dslc_layer(dsl/std     USES dsl/syntax)
dslc_layer(parser      USES dsl/syntax LIBRARIES Boost::headers)
dslc_layer(emit        USES dsl/ir contract)
dslc_layer(compile     FOLDERS runtime/compile USES parser dsl/check dsl/layout dsl/std emit)

dslc_embed_library(dslc_dsl_std)

# The names of Spirit's types make 390 MB of debug strings, which every test program would have to link.
if(DSLC_SANITIZE)
  target_compile_options(dslc_parser PRIVATE -g0)
endif()

# Every instruction goes through the builder, the folder and the ranges, which gain from being inlined together.
set_target_properties(dslc_dsl_ir PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
# With its generic tuning g++ clears a node of 100 bytes by `rep stos`, which takes longer than filling it in.
# Nor does it pay to vectorise loops over two or three operands, or to pad the targets of jumps.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64" AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  foreach(layer dsl_ir dsl_typed dsl_check dsl_lower dsl_analysis dsl_opt parser emit)
    target_compile_options(dslc_${layer} PRIVATE -mtune=skylake -fno-tree-vectorize -falign-jumps=1 -falign-labels=1)
  endforeach()
endif()
dslc_layer(sim         USES support LIBRARIES Threads::Threads
  FOLDERS runtime/sim/ptx runtime/sim/code runtime/sim/instructions runtime/sim/machine runtime/sim/memory runtime/sim/races)
# The two devices stand behind one interface, and know neither each other nor the layer that launches on them.
dslc_layer(backend     FOLDERS runtime/backend USES contract)
dslc_layer(cuda        FOLDERS runtime/cuda USES backend LIBRARIES Threads::Threads ${CMAKE_DL_LIBS})
dslc_layer(sim_device  FOLDERS runtime/sim/device runtime/sim/report USES backend LIBRARIES dslc_sim Threads::Threads)
dslc_layer(runtime     FOLDERS runtime/launch USES cuda sim_device LIBRARIES Threads::Threads)
dslc_layer(tune        FOLDERS runtime/tune USES compile runtime manifest
  LIBRARIES Threads::Threads nlohmann_json::nlohmann_json)
dslc_layer(prove_driver FOLDERS runtime/prove USES compile runtime dsl/prove)

# These spend little of anyone's time themselves: they word messages, or hand the work to another layer or the solver.
foreach(layer support dsl_source compile dsl_prove prove_driver manifest sim_device tune)
  target_compile_options(dslc_${layer} PRIVATE $<$<CONFIG:Release>:-Os>)
endforeach()

# Most of these is code that runs once for a node of the source, or only for a message.
foreach(layer dsl_check dsl_lower dsl_layout)
  target_compile_options(dslc_${layer} PRIVATE $<$<CONFIG:Release>:-O2>)
endforeach()

# These define nothing that a public header declares, so a shared object that links the library need not export them.
foreach(layer dsl_source dsl_syntax dsl_ir dsl_typed dsl_check dsl_lower dsl_analysis dsl_opt dsl_layout dsl_prove
    dsl_std parser emit sim sim_device cuda backend)
  set_target_properties(dslc_${layer} PROPERTIES CXX_VISIBILITY_PRESET hidden)
endforeach()

# {fmt} is compiled once, in dsl/support/format.cpp, so that nothing needs it at run time.
target_include_directories(dslc_support SYSTEM PUBLIC
  $<TARGET_PROPERTY:fmt::fmt-header-only,INTERFACE_INCLUDE_DIRECTORIES>)
set_source_files_properties(dsl/support/format.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

dslc_join_layers(dslc)
add_library(dslc::dslc ALIAS dslc)

if(DSLC_BUILD_PROGRAMS OR DSLC_BUILD_TESTS OR DSLC_BUILD_BENCH)
  add_subdirectory(tools/cli)
  add_subdirectory(examples)
else()
  # For dslc_add_kernels, in a project that holds this one. The library alone does without CLI11.
  find_package(CLI11 2.1 QUIET)
  if(CLI11_FOUND)
    add_subdirectory(tools/cli EXCLUDE_FROM_ALL)
  endif()
endif()

if(DSLC_INSTALL)
  include(cmake/install.cmake)
endif()

if(DSLC_BUILD_TESTS OR DSLC_BUILD_BENCH)
  add_subdirectory(bench/suite)
endif()

if(DSLC_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

if(DSLC_BUILD_BENCH)
  add_subdirectory(bench)
endif()

if(DSLC_BUILD_PYTHON)
  add_subdirectory(tools/python python)
endif()
