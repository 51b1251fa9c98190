redlock_test_suite(ledger)
add_dependencies(ledger_tests ledger)
target_compile_definitions(ledger_tests PRIVATE LEDGER_PROGRAM="$<TARGET_FILE:ledger>" SOURCE_DIR="${PROJECT_SOURCE_DIR}")
