set(DSLC_BENCH_ARCH sm_90 CACHE STRING "The architecture that nvcc compiles the peers for")

add_custom_target(benchmarks)

# dslc_benchmark(name sources...) makes build/bench/name, linked so that it also runs on another machine.
function(dslc_benchmark name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE dslc_support dslc dslc_flags)
  target_link_options(${name} PRIVATE -static-libstdc++ -static-libgcc)
  add_dependencies(benchmarks ${name})
endfunction()

dslc_benchmark(process_cost process_cost.cpp)
dslc_benchmark(simulator simulator.cpp)

find_package(CUDAToolkit 12.9 QUIET)
if(NOT CUDAToolkit_FOUND OR NOT TARGET CUDA::nvrtc OR NOT TARGET CUDA::cudart_static)
  message(NOTICE "Without CUDA 12.9 or later, the benchmarks compile_time and kernel_time are left out.")
  return()
endif()

dslc_benchmark(compile_time compile_time.cpp)
target_include_directories(compile_time SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
# By its file, since the imported target also links the driver, which this program must run without.
target_link_libraries(compile_time PRIVATE $<TARGET_FILE:CUDA::nvrtc>)
set_target_properties(compile_time PROPERTIES BUILD_RPATH ${CUDAToolkit_BIN_DIR}/../lib64)

set(peer_flags -O3 -arch=${DSLC_BENCH_ARCH})
file(GLOB peers CONFIGURE_DEPENDS peers/*.cu)
foreach(peer ${peers})
  get_filename_component(name ${peer} NAME_WE)
  add_custom_command(OUTPUT ${name}.o DEPENDS ${peer} VERBATIM
    COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} ${peer_flags} -c ${peer} -o ${name}.o)
  list(APPEND peer_objects ${CMAKE_CURRENT_BINARY_DIR}/${name}.o)
endforeach()

dslc_benchmark(kernel_time kernel_time.cpp peer.cpp problems.cpp ${peer_objects})
target_link_libraries(kernel_time PRIVATE CUDA::cudart_static)
list(JOIN peer_flags " " peer_flags)
target_compile_definitions(kernel_time PRIVATE "DSLC_PEER_COMPILER=\"nvcc ${CUDAToolkit_VERSION} ${peer_flags}\"")
