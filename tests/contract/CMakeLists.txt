dslc_test(contract USES dslc_contract)
