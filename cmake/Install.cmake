include(CMakePackageConfigHelpers)
set(config_dir ${CMAKE_INSTALL_LIBDIR}/cmake/redlock)

install(TARGETS redlock EXPORT redlock-targets)
install(EXPORT redlock-targets NAMESPACE redlock:: DESTINATION ${config_dir})
install(DIRECTORY include/redlock TYPE INCLUDE PATTERN prometheus.hpp EXCLUDE PATTERN testing.* EXCLUDE)
install(FILES LICENSE TYPE DOC RENAME copyright)

if(TARGET redlock_testing)
  install(TARGETS redlock_testing EXPORT redlock-testing-targets)
  install(EXPORT redlock-testing-targets NAMESPACE redlock:: DESTINATION ${config_dir})
  install(FILES include/redlock/testing.h include/redlock/testing.hpp DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/redlock)
endif()

if(REDLOCK_BUILD_PROMETHEUS)
  install(TARGETS redlock_prometheus EXPORT redlock-prometheus-targets)
  install(EXPORT redlock-prometheus-targets NAMESPACE redlock:: DESTINATION ${config_dir})
  install(FILES include/redlock/prometheus.hpp DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/redlock)
  install(FILES monitoring/alerts.yml monitoring/dashboard.json DESTINATION ${CMAKE_INSTALL_DATADIR}/redlock)
endif()

# Whoever links the static library links its dependencies too.
if(BUILD_SHARED_LIBS)
  set(is_static OFF)
  set(pc_requires "")
  set(pc_testing_requires "")
  set(pc_runtime "")
else()
  set(is_static ON)
  set(pc_requires "fmt hiredis libcrypto libevent_core libevent_extra libssl")
  set(pc_testing_requires "${redlock_lua_MODULE_NAME}")
  set(pc_runtime "-lstdc++ -lm")  # A C compiler does not add these.
endif()

configure_file(cmake/redlock-config.cmake.in redlock-config.cmake @ONLY)
write_basic_package_version_file(redlock-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/redlock-config.cmake ${PROJECT_BINARY_DIR}/redlock-config-version.cmake
  DESTINATION ${config_dir})

file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/redlock.pc.in redlock.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/redlock.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
if(TARGET redlock_testing)
  configure_file(cmake/redlock-testing.pc.in redlock-testing.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/redlock-testing.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endif()
