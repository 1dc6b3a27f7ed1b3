if(NOT DSLC_INSTALL)
  return()
endif()

dslc_installed_test(Html.ThePageInABrowser ${Python3_EXECUTABLE} tests/html/page_test.py)
set_tests_properties(Html.ThePageInABrowser PROPERTIES SKIP_RETURN_CODE 77)
