dslc_test(runtime)
