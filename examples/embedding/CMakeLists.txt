# A project of its own, to copy from: cmake -S . -B build -DCMAKE_PREFIX_PATH=<where dslc is installed>
cmake_minimum_required(VERSION 3.22)
project(embedding LANGUAGES CXX)

if(NOT TARGET dslc::dslc) # As part of a larger build, it takes that build's dslc.
  find_package(dslc 0.1 REQUIRED)
endif()

add_executable(from_string from_string.cpp)
target_link_libraries(from_string PRIVATE dslc::dslc)

add_executable(from_header from_header.cpp)
dslc_add_kernels(from_header particles.dsl)
