# Not part of CTest, since the first release comes from the history. `run` builds it, and then builds and runs this.
if(NOT REDLOCK_BUILD_CLI OR NOT REDLOCK_BUILD_PROMETHEUS)
  return()
endif()

include(${PROJECT_SOURCE_DIR}/scripts/lib/first_release.cmake)
find_package(prometheus-cpp CONFIG REQUIRED)

add_executable(compat_peer_first peer.cpp)
redlock_use_first_release(compat_peer_first)
add_executable(compat_peer_today EXCLUDE_FROM_ALL peer.cpp)
target_link_libraries(compat_peer_today PRIVATE redlock::prometheus prometheus-cpp::core)

add_executable(compat_check EXCLUDE_FROM_ALL expiry.cpp fleet.cpp interface.cpp locks.cpp operators.cpp)
target_link_libraries(compat_check PRIVATE redlock_support redlock::redlock GTest::gtest_main)
add_dependencies(compat_check compat_peer_first compat_peer_today redlock_cli)
target_compile_definitions(compat_check PRIVATE
  FIRST_RELEASE="${REDLOCK_FIRST_RELEASE}" FIRST_EXAMPLES="${PROJECT_SOURCE_DIR}/build/compat/examples/bin"
  FIRST_PEER="$<TARGET_FILE:compat_peer_first>" TODAYS_PEER="$<TARGET_FILE:compat_peer_today>"
  TODAYS_COMMAND="$<TARGET_FILE:redlock_cli>")

foreach(target compat_check compat_peer_first compat_peer_today)
  redlock_strict(${target})
  # They spend their time waiting, so optimising them would only slow the build.
  target_compile_options(${target} PRIVATE -O0)
endforeach()
