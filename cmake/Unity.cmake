# Makes each later target of this folder one unit, unless the user chose. That takes a third of the time to compile, and
# calls between its files are inlined.
macro(redlock_unity_by_default)
  if(NOT DEFINED CMAKE_UNITY_BUILD)
    set(CMAKE_UNITY_BUILD ON)
    set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
  endif()
endmacro()

# In a unity build, makes one unit of each folder of `target`. A change then recompiles only its unit, and a private name
# has to be unique only there. Small folders that parse the same headers can share a unit: each further argument names
# such folders, joined by "+". Call it after the last source is added.
function(redlock_unity_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME name)
    foreach(shared IN LISTS ARGN)
      if("+${shared}+" MATCHES "[+]${name}[+]")
        string(MAKE_C_IDENTIFIER ${shared} name)
        break()
      endif()
    endforeach()
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${name})
  endforeach()
endfunction()
