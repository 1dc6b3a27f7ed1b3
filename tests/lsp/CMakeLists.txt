if(NOT DSLC_INSTALL)
  return()
endif()

foreach(name protocol problems navigation typing rename background neovim extension)
  dslc_installed_test(Lsp.${name} ${Python3_EXECUTABLE} tests/lsp/${name}_test.py)
endforeach()
