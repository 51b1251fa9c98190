# Several of these tests go through the command.
if(NOT TARGET redlock_cli)
  return()
endif()

redlock_test_suite(security)
add_dependencies(security_tests redlock_cli)
target_compile_definitions(security_tests PRIVATE REDLOCK_COMMAND="$<TARGET_FILE:redlock_cli>"
  REDLOCK_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
