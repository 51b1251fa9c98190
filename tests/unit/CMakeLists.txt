find_package(rapidcheck REQUIRED)

redlock_test_suite(unit)
target_link_libraries(unit_tests PRIVATE rapidcheck)
