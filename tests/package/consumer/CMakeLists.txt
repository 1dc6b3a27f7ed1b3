# A user's project. check_consumer.sh copies it out of the checkout, with examples/embedding as `embedding`.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

if(DSLC_URL)
  include(FetchContent)
  FetchContent_Declare(dslc GIT_REPOSITORY ${DSLC_URL} GIT_TAG main)
  FetchContent_MakeAvailable(dslc)
else()
  foreach(package Boost fmt nlohmann_json CLI11 CUDAToolkit)
    set(CMAKE_DISABLE_FIND_PACKAGE_${package} ON)
  endforeach()
  find_package(dslc 0.1 REQUIRED)
endif()

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror)
add_subdirectory(embedding)

# dslc inside a shared object, and a header that comes through another target.
add_library(kernels INTERFACE)
dslc_add_kernels(kernels embedding/particles.dsl NAMESPACE light DEFINES GRAVITY=-2)
add_library(plugin SHARED plugin.cpp)
target_link_libraries(plugin PRIVATE kernels)
add_executable(plugin_host plugin_host.cpp)
target_link_libraries(plugin_host PRIVATE plugin)

add_library(proved INTERFACE)
dslc_add_kernels(proved proved.dsl DEFINES THREADS=8 PROVE PROVE_OPTIONS --skip overflow)
