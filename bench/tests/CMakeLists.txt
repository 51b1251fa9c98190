find_package(GTest REQUIRED)

add_executable(bench_allocating_program allocating_program.cpp)
redlock_strict(bench_allocating_program)
target_link_libraries(bench_allocating_program PRIVATE bench_counting_malloc)

redlock_test_suite(bench ../harness/ledger.cpp ../adapters/floor_commands.cpp)
target_link_libraries(bench_tests PRIVATE bench_adapter)
target_compile_definitions(bench_tests PRIVATE REDLOCK_BENCH_PROGRAM="$<TARGET_FILE:redlock_bench>"
  ALLOCATING_PROGRAM="$<TARGET_FILE:bench_allocating_program>")
add_dependencies(bench_tests bench_allocating_program redlock_bench)

add_test(NAME bench_driver COMMAND python3 -B -m unittest driver.report_test
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/bench)
set_tests_properties(bench_driver PROPERTIES LABELS bench)
