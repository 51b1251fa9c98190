option(REDLOCK_BUILD_PROPERTY_TESTS "Build the tests that need RapidCheck" ON)

redlock_test_suite(unit)
target_compile_definitions(unit_tests PRIVATE LIBRARY_FOLDER="${PROJECT_SOURCE_DIR}/lib")

if(REDLOCK_BUILD_PROPERTY_TESTS)
  find_package(rapidcheck REQUIRED)
  target_sources(unit_tests PRIVATE address_properties.cpp)
  target_link_libraries(unit_tests PRIVATE rapidcheck)
endif()
