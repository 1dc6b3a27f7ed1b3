dslc_test(math USES dslc_support)
