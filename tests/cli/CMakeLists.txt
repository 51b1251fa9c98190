if(NOT TARGET redlock_cli)
  return()
endif()

find_package(nlohmann_json REQUIRED)

redlock_test_suite(cli)
add_dependencies(cli_tests redlock_cli)
target_link_libraries(cli_tests PRIVATE nlohmann_json::nlohmann_json)
target_compile_definitions(cli_tests PRIVATE REDLOCK_COMMAND="$<TARGET_FILE:redlock_cli>"
  REDLOCK_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
