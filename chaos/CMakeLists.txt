# redlock-chaos is a Python package with a few programs and files beside it. They share one folder, which the build
# lays out as an installation does. redlock_chaos/files.py names them.
set(home ${CMAKE_CURRENT_BINARY_DIR}/home)
set(installed_home ${CMAKE_INSTALL_LIBEXECDIR}/redlock-chaos)
set(installed_home_in_full ${CMAKE_INSTALL_FULL_LIBEXECDIR}/redlock-chaos)
set(support ${PROJECT_SOURCE_DIR}/tests/support)
set(ledger ${PROJECT_SOURCE_DIR}/examples/ledger)

redlock_unity_by_default()

add_custom_target(redlock_chaos)
add_dependencies(redlock_chaos redlock_cli)

function(redlock_chaos_part target)
  redlock_strict(${target})
  set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${home} LIBRARY_OUTPUT_DIRECTORY ${home})
  if(BUILD_SHARED_LIBS)
    file(RELATIVE_PATH library_folder ${installed_home_in_full} ${CMAKE_INSTALL_FULL_LIBDIR})
    set_target_properties(${target} PROPERTIES INSTALL_RPATH "$ORIGIN/${library_folder}")
  endif()
  install(TARGETS ${target} DESTINATION ${installed_home})
  add_dependencies(redlock_chaos ${target})
endfunction()

# The faults are those that the library's own tests use.
find_package(Threads REQUIRED)
add_executable(fault_proxy fault_proxy.cpp ${support}/port.cpp ${support}/proxy.cpp)
target_include_directories(fault_proxy PRIVATE ${PROJECT_SOURCE_DIR}/tests ${PROJECT_SOURCE_DIR}/lib)
target_link_libraries(fault_proxy PRIVATE Threads::Threads)
redlock_chaos_part(fault_proxy)

add_library(chaos_clock MODULE ${support}/preload/shifted_clock.cpp)
set_target_properties(chaos_clock PROPERTIES OUTPUT_NAME shifted_clock)
redlock_chaos_part(chaos_clock)

# A user's service needs none of the ledger's programs, so without libpq they are left out.
find_package(fmt REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(libpq IMPORTED_TARGET libpq)
if(libpq_FOUND)
  add_executable(chaos_worker worker/history.cpp worker/main.cpp worker/shards.cpp worker/teller.cpp
    ${ledger}/database.cpp)
  target_include_directories(chaos_worker PRIVATE ${ledger})
  target_link_libraries(chaos_worker PRIVATE fmt::fmt PkgConfig::libpq redlock::redlock)
  redlock_chaos_part(chaos_worker)

  add_executable(chaos_burst worker/burst.cpp)
  target_link_libraries(chaos_burst PRIVATE fmt::fmt redlock::redlock)
  redlock_chaos_part(chaos_burst)
endif()

file(MAKE_DIRECTORY ${home})
set(files ${CMAKE_CURRENT_SOURCE_DIR}/compose.yml ${PROJECT_SOURCE_DIR}/docker-compose.yml ${support}/postgres.sh
  ${support}/redis.sh ${PROJECT_SOURCE_DIR}/deploy/kubernetes/node/ready.sh ${PROJECT_SOURCE_DIR}/kit/postgres.sql
  ${ledger}/schema.sql)
foreach(file IN LISTS files ITEMS ${CMAKE_CURRENT_SOURCE_DIR}/redlock_chaos ${PROJECT_BINARY_DIR}/cli/redlock)
  cmake_path(GET file FILENAME name)
  file(CREATE_LINK ${file} ${home}/${name} SYMBOLIC)
endforeach()
file(RELATIVE_PATH to_command ${installed_home_in_full} ${CMAKE_INSTALL_FULL_BINDIR}/redlock)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/installed)
file(CREATE_LINK ${to_command} ${CMAKE_CURRENT_BINARY_DIR}/installed/redlock SYMBOLIC)
install(FILES ${files} ${CMAKE_CURRENT_BINARY_DIR}/installed/redlock DESTINATION ${installed_home})
install(DIRECTORY redlock_chaos DESTINATION ${installed_home} PATTERN __pycache__ EXCLUDE)

# The system's Python is the one that has the system's PyYAML, whatever a user's CI puts first on the PATH.
find_program(REDLOCK_CHAOS_PYTHON python3 HINTS /usr/bin DOC "The Python that runs redlock-chaos, from 3.10")
set(python "/usr/bin/env python3")
if(REDLOCK_CHAOS_PYTHON)
  set(python ${REDLOCK_CHAOS_PYTHON})
endif()
set(to_home home)
configure_file(redlock-chaos.in redlock-chaos @ONLY)
file(RELATIVE_PATH to_home ${CMAKE_INSTALL_FULL_BINDIR} ${installed_home_in_full})
configure_file(redlock-chaos.in installed/redlock-chaos @ONLY)
install(PROGRAMS ${CMAKE_CURRENT_BINARY_DIR}/installed/redlock-chaos TYPE BIN)
