redlock_test_suite(format)
