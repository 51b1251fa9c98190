# What `scripts/test --suite kit` builds.
add_custom_target(kit_tests)

# The system's Python is the one that has the databases' drivers.
function(redlock_kit_test name)
  add_test(NAME Kit.${name} COMMAND /usr/bin/python3 -B -m pytest ${ARGN} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(Kit.${name} PROPERTIES LABELS kit)
endfunction()

# The kit has no C++, so a sanitizer has nothing to add.
if(CMAKE_CXX_FLAGS_DEBUG MATCHES -fsanitize)
  return()
endif()

redlock_kit_test(PostgreSQL --database postgres)
redlock_kit_test(MariaDB --database mysql)
# They take long, so they start first.
set_tests_properties(Kit.PostgreSQL Kit.MariaDB PROPERTIES COST 20)
redlock_kit_test(Redis test_redis.py)

if(TARGET redlock_python AND TARGET redlock_cli)
  add_dependencies(kit_tests example_settlement redlock_cli redlock_python)
  redlock_kit_test(TheGuidesJobsSettleOnce test_settlement.py)
  set_property(TEST Kit.TheGuidesJobsSettleOnce PROPERTY ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python
    REDLOCK_COMMAND=$<TARGET_FILE:redlock_cli> SETTLE_PROGRAM=$<TARGET_FILE:example_settlement>)
endif()
