# The first release, as first_release.sh installs it. Its own package cannot be loaded, since its targets have the
# names of today's.
include_guard(GLOBAL)

set(REDLOCK_FIRST_RELEASE ${PROJECT_SOURCE_DIR}/build/first-release CACHE INTERNAL "")

# Links a program to the first release in place of today's library. It is then built only when it is asked for by name.
function(redlock_use_first_release target)
  find_package(fmt REQUIRED)
  find_package(OpenSSL 3 REQUIRED)
  find_package(PkgConfig REQUIRED)
  find_package(Threads REQUIRED)
  find_package(tl-expected REQUIRED)
  pkg_check_modules(first_release_needs REQUIRED IMPORTED_TARGET hiredis libevent_core libevent_extra)
  set(installed ${REDLOCK_FIRST_RELEASE}/installed)

  # clang-tidy must see the shared sources with today's headers, which are always there.
  set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL ON EXPORT_COMPILE_COMMANDS OFF)
  target_include_directories(${target} BEFORE PRIVATE ${installed}/include)
  if(REDLOCK_BUILD_PROMETHEUS)
    find_package(prometheus-cpp CONFIG REQUIRED)
    target_link_libraries(${target} PRIVATE ${installed}/lib/libredlock_prometheus.a prometheus-cpp::core)
  endif()
  target_link_libraries(${target} PRIVATE ${installed}/lib/libredlock.a
    fmt::fmt OpenSSL::SSL PkgConfig::first_release_needs Threads::Threads tl::expected)
endfunction()
