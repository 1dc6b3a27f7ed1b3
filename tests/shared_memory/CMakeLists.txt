dslc_test(shared_memory USES dslc_support)
