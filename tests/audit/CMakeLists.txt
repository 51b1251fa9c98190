find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)

# What `scripts/test --suite audit` builds.
add_custom_target(audit_tests DEPENDS example_audit with_nodes)

add_test(NAME Audit.TheScriptReadsTrails COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/script_test.py)
add_test(NAME Audit.ProcessesLeaveTrails
  COMMAND with_nodes ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/example_test.py $<TARGET_FILE:example_audit>)
set_tests_properties(Audit.TheScriptReadsTrails Audit.ProcessesLeaveTrails PROPERTIES LABELS audit)
