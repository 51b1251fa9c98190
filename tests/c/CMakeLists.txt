redlock_test_suite(c)

# The test of null arguments takes its functions from the header, so that it cannot miss a new one.
set(header ${PROJECT_SOURCE_DIR}/include/redlock/redlock.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
file(READ ${header} text)
string(REGEX MATCHALL "\nredlock_error\\* redlock_[a-z_]+" functions "${text}")
list(TRANSFORM functions REPLACE ".* (.+)" "FUNCTION(\\1)\n")
list(JOIN functions "" functions)
file(CONFIGURE OUTPUT functions.inc CONTENT "${functions}")

target_include_directories(c_tests PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(c_tests PRIVATE VERSION="${PROJECT_VERSION}" GATEWAY="$<TARGET_FILE:example_c_gateway>"
  EVENT_LOOP="$<TARGET_FILE:example_c_event_loop>")
add_dependencies(c_tests example_c_event_loop example_c_gateway)
target_link_options(c_tests PRIVATE LINKER:--wrap=eventfd LINKER:--wrap=getpid)
target_link_libraries(c_tests PRIVATE redlock_testing_internals)
