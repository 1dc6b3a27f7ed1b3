if(NOT DSLC_INSTALL)
  return()
endif()

file(GLOB pages CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/README.md
  ${PROJECT_SOURCE_DIR}/docs/*.md ${PROJECT_SOURCE_DIR}/bench/*.md ${PROJECT_SOURCE_DIR}/examples/*.md)
foreach(page ${pages})
  dslc_installed_test(Docs.${page} ${Python3_EXECUTABLE} tests/docs/check_page.py --prefix ${installed_prefix} ${page})
endforeach()
dslc_installed_test(Docs.AWrongPageFails ${Python3_EXECUTABLE} tests/docs/check_page_test.py)
dslc_installed_test(Docs.NoInstalledLinkIsDead ${Python3_EXECUTABLE} tests/docs/check_links.py
  ${installed_prefix}/share/doc/${PROJECT_NAME})
