include(GNUInstallDirs)

find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

redlock_unity_by_default()

# These run once, and optimising their templates would take longer than compiling all the rest.
set(unoptimised arguments.cpp flags.cpp json.cpp)
add_library(redlock_cli_unoptimised OBJECT ${unoptimised})
target_compile_options(redlock_cli_unoptimised PRIVATE -O0)

file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(REMOVE_ITEM sources ${unoptimised})
add_library(redlock_cli_optimised OBJECT ${sources})

add_executable(redlock_cli)
set_target_properties(redlock_cli PROPERTIES OUTPUT_NAME redlock)
if(BUILD_SHARED_LIBS)
  file(RELATIVE_PATH library_folder ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_target_properties(redlock_cli PROPERTIES INSTALL_RPATH "$ORIGIN/${library_folder}")
endif()
foreach(part redlock_cli_optimised redlock_cli_unoptimised)
  redlock_strict(${part})
  target_include_directories(${part} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(${part} PRIVATE redlock::redlock CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)
  target_compile_definitions(${part} PRIVATE REDLOCK_VERSION="${PROJECT_VERSION}")
  target_link_libraries(redlock_cli PRIVATE ${part})
endforeach()

# `redlock schema` prints the fence kit from its own binary, so it works wherever it is copied.
foreach(file IN ITEMS postgres.sql mysql.sql redis.lua)
  set(path ${PROJECT_SOURCE_DIR}/kit/${file})
  cmake_path(GET path STEM database)
  file(READ ${path} kit_${database})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  install(FILES ${path} DESTINATION ${CMAKE_INSTALL_DATADIR}/redlock)
endforeach()
configure_file(kit_files.hpp.in kit_files.hpp @ONLY)

configure_file(redlock.1.in redlock.1 @ONLY)
install(TARGETS redlock_cli RUNTIME DESTINATION ${CMAKE_INSTALL_BINDIR})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/redlock.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)

# Below /usr, Debian's zsh searches another folder than everyone else's.
set(zsh_folder site-functions)
if(CMAKE_INSTALL_PREFIX STREQUAL "/usr" AND EXISTS /etc/debian_version)
  set(zsh_folder vendor-completions)
endif()
install(FILES completions/redlock.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME redlock)
install(FILES completions/_redlock DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/${zsh_folder})
