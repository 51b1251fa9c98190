# Not part of CTest, since the old releases come from the history. `run` builds them, and then builds and runs this.
if(NOT REDLOCK_BUILD_CLI OR NOT REDLOCK_BUILD_PROMETHEUS)
  return()
endif()

include(${PROJECT_SOURCE_DIR}/scripts/lib/old_releases.cmake)
find_package(prometheus-cpp CONFIG REQUIRED)

add_executable(compat_peer_today EXCLUDE_FROM_ALL peer.cpp)
target_link_libraries(compat_peer_today PRIVATE redlock::prometheus prometheus-cpp::core)
set(peers compat_peer_today)
foreach(version IN ITEMS 0.1.0 0.2.0)
  add_executable(compat_peer_${version} peer.cpp)
  redlock_use_old_release(compat_peer_${version} ${version} tests)
  list(APPEND peers compat_peer_${version})
endforeach()
target_compile_definitions(compat_peer_0.1.0 PRIVATE FIRST_API)

add_executable(compat_service_today EXCLUDE_FROM_ALL service.cpp)
target_link_libraries(compat_service_today PRIVATE redlock::redlock)
add_executable(compat_service_0.2.0 service.cpp)
redlock_use_old_release(compat_service_0.2.0 0.2.0 tests)
list(APPEND peers compat_service_today compat_service_0.2.0)

add_executable(compat_check EXCLUDE_FROM_ALL expiry.cpp fleet.cpp handles.cpp history.cpp interface.cpp locks.cpp
  notes.cpp operators.cpp records.cpp stamps.cpp upgrade.cpp upgrade_under_load.cpp)
target_link_libraries(compat_check PRIVATE redlock_support redlock::redlock GTest::gtest_main)
add_dependencies(compat_check ${peers} redlock_cli)
target_compile_definitions(compat_check PRIVATE
  OLD_RELEASES="${REDLOCK_OLD_RELEASES}" OLD_EXAMPLES="${PROJECT_SOURCE_DIR}/build/compat"
  PEERS="$<TARGET_FILE_DIR:compat_peer_today>" TODAYS_COMMAND="$<TARGET_FILE:redlock_cli>"
  OLD_SERVICE="$<TARGET_FILE:compat_service_0.2.0>" TODAYS_SERVICE="$<TARGET_FILE:compat_service_today>"
  READY_SCRIPT="${PROJECT_SOURCE_DIR}/deploy/kubernetes/node/ready.sh")

foreach(target compat_check ${peers})
  redlock_strict(${target})
  # They spend their time waiting, so optimising them would only slow the build.
  target_compile_options(${target} PRIVATE -O0)
endforeach()
