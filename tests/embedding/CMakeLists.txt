add_executable(embedding_host host.cpp)
redlock_strict(embedding_host)
target_link_libraries(embedding_host PRIVATE redlock::redlock)

redlock_test_suite(embedding)
target_link_libraries(embedding_tests PRIVATE redlock_testing_internals)
# That example is a test with this suite's label.
add_dependencies(embedding_tests example_unit_test)
foreach(program embedding_host example_asio example_order_service)
  string(TOUPPER ${program} macro)
  target_compile_definitions(embedding_tests PRIVATE ${macro}="$<TARGET_FILE:${program}>")
  add_dependencies(embedding_tests ${program})
endforeach()
