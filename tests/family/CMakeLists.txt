add_executable(family_peer peer.cpp)
redlock_strict(family_peer)
target_link_libraries(family_peer PRIVATE redlock::redlock)

# It is preloaded into servers too, which have no sanitizer runtime.
add_library(shifted_clock MODULE shifted_clock.cpp)
redlock_strict(shifted_clock)
target_compile_options(shifted_clock PRIVATE -fno-sanitize=all)
target_link_options(shifted_clock PRIVATE -fno-sanitize=all)

redlock_test_suite(family)
foreach(program family_peer shifted_clock example_quick_start example_nightly_job example_transfer example_leader)
  string(TOUPPER ${program} macro)
  target_compile_definitions(family_tests PRIVATE ${macro}="$<TARGET_FILE:${program}>")
  add_dependencies(family_tests ${program})
endforeach()
