# Joins Lua files into one script, and compiles it into `target` as `redlock::redis::<name>_script`.
function(redlock_embed_script target name)
  set(source "")
  foreach(part IN LISTS ARGN)
    set(path "${PROJECT_SOURCE_DIR}/lib/redis/scripts/${part}.lua")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${path}")
    file(READ "${path}" text)
    string(APPEND source "${text}")
  endforeach()
  # Every handshake sends the scripts, so their comments and indents are left out. Line numbers stay as they are.
  string(REGEX REPLACE "\n *(--[^\n]*)?" "\n" source "${source}")
  string(SHA1 sha1 "${source}")
  set(output "${CMAKE_CURRENT_BINARY_DIR}/${name}_script.cpp")
  file(CONFIGURE OUTPUT "${output}" @ONLY CONTENT [[
#include "redis/scripts.hpp"
const redlock::redis::Script redlock::redis::@name@_script{R"lua(@source@)lua", "@sha1@"};
]])
  target_sources(${target} PRIVATE "${output}")
endfunction()
