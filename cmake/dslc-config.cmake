# What find_package(dslc) reads. It gives dslc::dslc, dslc::cli and dslc_add_kernels.
if(CMAKE_VERSION VERSION_LESS 3.22)
  set(dslc_FOUND FALSE)
  set(dslc_NOT_FOUND_MESSAGE "dslc needs CMake 3.22 or later")
  return()
endif()

include(CMakeFindDependencyMacro)
find_dependency(Threads)

include("${CMAKE_CURRENT_LIST_DIR}/dslc-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/dslc-add-kernels.cmake")
