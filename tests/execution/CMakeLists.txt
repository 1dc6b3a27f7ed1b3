dslc_test(execution USES dslc_support)
