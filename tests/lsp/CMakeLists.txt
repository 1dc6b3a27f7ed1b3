if(NOT DSLC_INSTALL)
  return()
endif()

foreach(name protocol diagnostics navigation typing rename background)
  dslc_installed_test(Lsp.${name} ${Python3_EXECUTABLE} tests/lsp/${name}_test.py)
endforeach()
