dslc_test(examples USES dslc_suite)
