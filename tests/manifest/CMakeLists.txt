dslc_test(manifest USES dslc_contract nlohmann_json::nlohmann_json)
dslc_add_kernels(manifest_tests awkward.dsl NAMESPACE some::kernels DEFINES "WHOLE=1 + 3")
