dslc_test(execution)
