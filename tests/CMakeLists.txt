find_package(GTest REQUIRED)
include(GoogleTest)

# One program from every `*_test.cpp` in the current folder, and any further sources. Its tests get the label `name`.
function(redlock_test_suite name)
  file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
  add_executable(${name}_tests ${sources} ${ARGN})
  redlock_strict(${name}_tests)
  # Optimising GoogleTest's macros costs more time than it saves.
  target_compile_options(${name}_tests PRIVATE -O0)
  target_link_libraries(${name}_tests PRIVATE redlock_support redlock_internals GTest::gtest_main)
  gtest_discover_tests(${name}_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES LABELS ${name})
endfunction()

redlock_add_subdirectories(EXCEPT support)
