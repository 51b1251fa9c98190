# Earlier releases, as old_releases.sh installs them. Their own packages cannot be loaded, since their targets have the
# names of today's.
include_guard(GLOBAL)

set(REDLOCK_OLD_RELEASES ${PROJECT_SOURCE_DIR}/build/old-releases CACHE INTERNAL "")

# Links a program to an earlier release in place of today's library. It is then built only when it is asked for by name.
function(redlock_use_old_release target version purpose)
  find_package(fmt REQUIRED)
  find_package(OpenSSL 3 REQUIRED)
  find_package(PkgConfig REQUIRED)
  find_package(Threads REQUIRED)
  find_package(tl-expected REQUIRED)
  pkg_check_modules(old_release_needs REQUIRED IMPORTED_TARGET hiredis libevent_core libevent_extra)
  set(installed ${REDLOCK_OLD_RELEASES}/${version}/${purpose})

  # clang-tidy must see the shared sources with today's headers, which are always there.
  set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL ON EXPORT_COMPILE_COMMANDS OFF)
  target_include_directories(${target} BEFORE PRIVATE ${installed}/include)
  if(REDLOCK_BUILD_PROMETHEUS)
    find_package(prometheus-cpp CONFIG REQUIRED)
    target_link_libraries(${target} PRIVATE ${installed}/lib/libredlock_prometheus.a prometheus-cpp::core)
  endif()
  target_link_libraries(${target} PRIVATE ${installed}/lib/libredlock.a
    fmt::fmt OpenSSL::SSL PkgConfig::old_release_needs Threads::Threads tl::expected)
endfunction()
