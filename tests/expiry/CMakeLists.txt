if(NOT TARGET redlock_cli)
  return()
endif()

redlock_test_suite(expiry)
add_dependencies(expiry_tests redlock_cli)
target_compile_definitions(expiry_tests PRIVATE REDLOCK_COMMAND="$<TARGET_FILE:redlock_cli>")
