dslc_test(threads USES dslc_runtime ${CMAKE_DL_LIBS})
add_dependencies(threads_tests fake_cuda)
