# redlock::testing is the only library that links Lua. Where Lua is missing, everything else is built without it.
pkg_search_module(redlock_lua QUIET IMPORTED_TARGET lua5.1 lua-5.1 lua51 lua=5.1.5)
if(NOT redlock_lua_FOUND)
  set(advice "redlock::testing needs Lua 5.1, which Debian has as liblua5.1-0-dev")
  if(REDLOCK_BUILD_TESTS OR NOT REDLOCK_BUILD_FAKE_NODES STREQUAL "AUTO")
    message(FATAL_ERROR "${advice}.")
  endif()
  message(STATUS "${advice}. It is left out.")
  return()
endif()
set(testing_dependencies fmt::fmt OpenSSL::Crypto PkgConfig::redlock_lua)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(redlock_testing_objects OBJECT ${sources})
redlock_strict(redlock_testing_objects)
set_target_properties(redlock_testing_objects PROPERTIES
  POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_link_libraries(redlock_testing_objects PUBLIC redlock_objects ${testing_dependencies})

add_library(redlock_testing $<TARGET_OBJECTS:redlock_testing_objects>)
redlock_library(redlock_testing testing)
target_link_libraries(redlock_testing PUBLIC redlock PRIVATE ${testing_dependencies})
if(BUILD_SHARED_LIBS)
  # An internal of libredlock that it uses and that lacks REDLOCK_INTERNAL_API then fails here, and not in a user's
  # link. Clang is left out, since its sanitizers leave names undefined.
  target_link_options(redlock_testing PRIVATE $<$<CXX_COMPILER_ID:GNU>:LINKER:--no-undefined>)
  set_property(TARGET redlock_testing APPEND PROPERTY INSTALL_RPATH $ORIGIN)
endif()

# As a subproject, it is compiled only if something links it.
if(NOT REDLOCK_INSTALL)
  set_target_properties(redlock_testing redlock_testing_objects PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

if(REDLOCK_BUILD_TESTS)
  add_library(redlock_testing_internals STATIC)
  target_link_libraries(redlock_testing_internals PUBLIC redlock_testing_objects redlock_internals)
endif()
