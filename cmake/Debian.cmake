set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_MAINTAINER "The redlock authors" CACHE STRING "Who answers for the Debian package")
set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "The C++ libraries, their headers and package files, redlock and redlock-chaos.")
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)

# dpkg-shlibdeps finds what the binaries load. This list is what it takes to compile against the package.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(depends libexpected-dev)
if(BUILD_SHARED_LIBS)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${PROJECT_BINARY_DIR}/lib)
else()
  list(APPEND depends libevent-dev libfmt-dev libhiredis-dev libssl-dev pkg-config)
  list(APPEND suggests liblua5.1-0-dev)  # For redlock::testing alone.
endif()
if(REDLOCK_BUILD_PROMETHEUS)
  list(APPEND depends prometheus-cpp-dev)
endif()
if(TARGET redlock_chaos)
  list(APPEND depends "python3 (>= 3.10)")
  # Debian starts the servers that it installs, which a user of the library alone would not want.
  list(APPEND suggests docker-compose postgresql python3-yaml redis-server)
endif()
list(JOIN depends ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
list(JOIN suggests ", " CPACK_DEBIAN_PACKAGE_SUGGESTS)

include(CPack)
