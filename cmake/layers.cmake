# Layers: one object library a folder, with the dependency arrows enforced by include paths.

add_library(dslc_flags INTERFACE)
# Contraction is off so that the constant folder and the simulator round exactly as the GPU does.
target_compile_options(dslc_flags INTERFACE
  -Wall -Wextra -Wshadow -Wno-missing-field-initializers -ffp-contract=off
  $<$<BOOL:${DSLC_WARNINGS_AS_ERRORS}>:-Werror>)
# g++ 12 sees overlapping copies in `"text" + std::string` where there are none.
if(DSLC_WARNINGS_AS_ERRORS AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  target_compile_options(dslc_flags INTERFACE -Wno-restrict)
endif()
# From g++ 13 on, any reference that a call returns is taken to dangle if one of its arguments is a temporary.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
  target_compile_options(dslc_flags INTERFACE -Wno-dangling-reference)
endif()
# In a unity build g++ takes each source for a header, where a file-local type in a class would be a mistake,
# and one file's locals would shadow another's constants.
if(CMAKE_UNITY_BUILD AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  target_compile_options(dslc_flags INTERFACE -Wno-subobject-linkage -Wno-shadow -Wshadow=local)
endif()

if(DSLC_SANITIZE)
  # The first finding ends the program, so that no test passes in spite of one.
  add_compile_options(-fsanitize=${DSLC_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${DSLC_SANITIZE})
  # g++ takes less than half the time with ASan's checks as calls, and without UBSan's checks of each pointer.
  # ASan finds most of what those would, and the fuzzers, which clang builds, have them all.
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND DSLC_SANITIZE MATCHES address)
    add_compile_options(--param=asan-instrumentation-with-call-threshold=0
      -fno-sanitize=null,vptr,object-size,pointer-overflow,alignment)
  endif()
endif()

# Lets `target` and its users include "<folder>/file.hpp". The source root is on no include path:
# a tree of links in the build folder holds this folder alone.
function(dslc_expose_folder target folder)
  set(root ${PROJECT_BINARY_DIR}/layers/${target})
  get_filename_component(parent ${root}/${folder} DIRECTORY)
  file(MAKE_DIRECTORY ${parent})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${root}/${folder} SYMBOLIC)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${root}>)
endfunction()

# dslc_layer(dsl/ir USES dsl/source LIBRARIES ...) makes the target dslc_dsl_ir from the folder's sources.
# A layer that is not one folder of its own name lists its FOLDERS.
function(dslc_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FOLDERS;USES;LIBRARIES")
  if(NOT arg_FOLDERS)
    set(arg_FOLDERS ${name})
  endif()
  string(REPLACE "/" "_" target dslc_${name})
  list(TRANSFORM arg_FOLDERS REPLACE "(.+)" "${PROJECT_SOURCE_DIR}/\\1/*.cpp" OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  list(TRANSFORM arg_USES REPLACE "/" "_")
  list(TRANSFORM arg_USES PREPEND dslc_)

  add_library(${target} OBJECT ${sources})
  # The library may be linked into a shared object. Its calls to itself are inlined all the same.
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON VISIBILITY_INLINES_HIDDEN ON)
  target_compile_options(${target} PRIVATE -fno-semantic-interposition)
  foreach(folder ${arg_FOLDERS})
    dslc_expose_folder(${target} ${folder})
  endforeach()
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(${target} PUBLIC ${arg_USES} PRIVATE dslc_flags ${arg_LIBRARIES})
  set_property(GLOBAL APPEND PROPERTY DSLC_LAYERS ${target})
endfunction()

# Joins every layer into the library that users link, which shows the public headers alone.
function(dslc_join_layers library)
  get_property(layers GLOBAL PROPERTY DSLC_LAYERS)
  list(TRANSFORM layers REPLACE "(.+)" "$<TARGET_OBJECTS:\\1>")
  add_library(${library} STATIC ${layers})
  target_include_directories(${library} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_compile_features(${library} PUBLIC cxx_std_20)
  target_link_libraries(${library} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
  if(DSLC_SANITIZE)
    target_link_options(${library} INTERFACE -fsanitize=${DSLC_SANITIZE})
  endif()
endfunction()
