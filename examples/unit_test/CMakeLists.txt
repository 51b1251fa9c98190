find_package(GTest REQUIRED)

add_executable(example_unit_test checkout_test.cpp)
redlock_strict(example_unit_test)
target_link_libraries(example_unit_test PRIVATE redlock::testing GTest::gtest_main)

add_test(NAME Examples.UnitTest COMMAND example_unit_test)
set_tests_properties(Examples.UnitTest PROPERTIES LABELS embedding)
