function(redlock_read_script name result)
  set(path "${PROJECT_SOURCE_DIR}/lib/redis/scripts/${name}.lua")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${path}")
  file(READ "${path}" text)
  set(${result} "${text}" PARENT_SCOPE)
endfunction()

# Replaces each "@name@" in `variable` with the text of that constant in the table of key names.
function(redlock_put_key_names variable)
  set(table "${PROJECT_SOURCE_DIR}/lib/protocol/keys.hpp")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${table}")
  file(READ "${table}" constants)
  set(text "${${variable}}")
  while(text MATCHES "@([a-z_]+)@")
    set(name ${CMAKE_MATCH_1})
    if(NOT constants MATCHES "Name ${name} = \"([^\"]*)\"")
      message(FATAL_ERROR "A script uses @${name}@, which ${table} does not define.")
    endif()
    string(REPLACE "@${name}@" "${CMAKE_MATCH_1}" text "${text}")
  endwhile()
  set(${variable} "${text}" PARENT_SCOPE)
endfunction()

# Compiles a Lua file into `target` as `redlock::redis::<name>_script`. A line "--include part" stands for part.lua.
function(redlock_embed_script target name)
  redlock_read_script(${name} source)
  while(source MATCHES "--include ([a-z_]+)\n")
    set(line "${CMAKE_MATCH_0}")
    redlock_read_script(${CMAKE_MATCH_1} part)
    string(REPLACE "${line}" "${part}" source "${source}")
  endwhile()
  # Every handshake sends the scripts, so their comments and indents are left out. Line numbers stay as they are.
  string(REGEX REPLACE "\n *(--[^\n]*)?" "\n" source "${source}")
  redlock_put_key_names(source)
  string(SHA1 sha1 "${source}")
  set(output "${CMAKE_CURRENT_BINARY_DIR}/${name}_script.cpp")
  file(CONFIGURE OUTPUT "${output}" @ONLY CONTENT [[
#include "redis/scripts.hpp"
const redlock::redis::Script redlock::redis::@name@_script{R"lua(@source@)lua", "@sha1@"};
]])
  target_sources(${target} PRIVATE "${output}")
endfunction()
