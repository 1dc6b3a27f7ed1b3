dslc_test(runtime)

find_package(CUDAToolkit 12 QUIET)
if(TARGET CUDA::cudart_static)
  target_sources(runtime_tests PRIVATE toolkit/neighbours_test.cpp)
  target_link_libraries(runtime_tests PRIVATE CUDA::cudart_static)
endif()
