find_package(rapidcheck REQUIRED)

redlock_test_suite(unit)
target_link_libraries(unit_tests PRIVATE rapidcheck)
target_compile_definitions(unit_tests PRIVATE LIBRARY_FOLDER="${PROJECT_SOURCE_DIR}/lib")
