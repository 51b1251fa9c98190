add_executable(lock_user programs/lock_user.cpp)
redlock_strict(lock_user)
target_link_libraries(lock_user PRIVATE redlock_support redlock::redlock)

# It is preloaded into servers too, which have no sanitizer runtime.
add_library(clock_shift MODULE programs/clock_shift.cpp)
redlock_strict(clock_shift)
target_compile_options(clock_shift PRIVATE -fno-sanitize=all)
target_link_options(clock_shift PRIVATE -fno-sanitize=all LINKER:--as-needed)

redlock_test_suite(integration fake_node.cpp scene.cpp)
add_dependencies(integration_tests clock_shift lock_user)
set_source_files_properties(fake_node.cpp scene.cpp PROPERTIES COMPILE_OPTIONS -O0)
set_source_files_properties(scene.cpp PROPERTIES
  COMPILE_DEFINITIONS "LOCK_USER=\"$<TARGET_FILE:lock_user>\";CLOCK_SHIFT=\"$<TARGET_FILE:clock_shift>\"")
