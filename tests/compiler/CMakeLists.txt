dslc_test(compiler USES dslc_dsl_check dslc_emit)
