# Inputs and host references for the examples, which the tests and the benchmarks share.
add_library(dslc_suite STATIC problems.cpp tensor_problems.cpp trial.cpp)
dslc_expose_folder(dslc_suite bench/suite)
target_link_libraries(dslc_suite PUBLIC dslc_support dslc PRIVATE dslc_flags)
