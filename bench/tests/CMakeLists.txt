find_package(GTest REQUIRED)

redlock_test_suite(bench ../adapters/floor_commands.cpp
  ../harness/ledger.cpp ../harness/log.cpp ../harness/rounds.cpp ../harness/tail.cpp ../harness/usage.cpp)
target_link_libraries(bench_tests PRIVATE bench_adapter)
target_compile_definitions(bench_tests PRIVATE REDLOCK_BENCH_PROGRAM="$<TARGET_FILE:redlock_bench>")
add_dependencies(bench_tests redlock_bench)

add_test(NAME bench_driver COMMAND python3 -B -m unittest driver.report_test
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/bench)
set_tests_properties(bench_driver PROPERTIES LABELS bench)
