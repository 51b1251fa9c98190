if(NOT TARGET redlock_cli)
  return()
endif()

# It is preloaded into servers, which have no sanitizer runtime.
add_library(shifted_time MODULE preload/shifted_time.cpp)
redlock_strict(shifted_time)
target_compile_options(shifted_time PRIVATE -fno-sanitize=all)
target_link_options(shifted_time PRIVATE -fno-sanitize=all)

redlock_test_suite(expiry)
add_dependencies(expiry_tests redlock_cli shifted_time)
target_compile_definitions(expiry_tests PRIVATE REDLOCK_COMMAND="$<TARGET_FILE:redlock_cli>"
  SHIFTED_TIME="$<TARGET_FILE:shifted_time>")
