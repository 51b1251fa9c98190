add_test(NAME Docs.CodeIsBuiltAndLinksResolve COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/docs_test.py ${CMAKE_BINARY_DIR})
set_tests_properties(Docs.CodeIsBuiltAndLinksResolve PROPERTIES LABELS docs)
if(NOT CMAKE_EXPORT_COMPILE_COMMANDS OR NOT REDLOCK_BUILD_PROMETHEUS)
  # It reads from the compile commands which files are built, and the docs quote every example.
  set_tests_properties(Docs.CodeIsBuiltAndLinksResolve PROPERTIES DISABLED ON)
endif()
