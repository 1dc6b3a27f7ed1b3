dslc_test(compiler USES dslc_compile)
