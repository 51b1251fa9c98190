# Adds every folder below the current one that has a CMakeLists.txt, but for those named after EXCEPT.
function(redlock_add_subdirectories)
  cmake_parse_arguments(arg "" "" EXCEPT ${ARGN})
  file(GLOB lists CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    if(NOT folder IN_LIST arg_EXCEPT)
      add_subdirectory(${folder})
    endif()
  endforeach()
endfunction()

# Adds a folder of programs whose speed matters to no test.
function(redlock_add_programs folder)
  if(NOT REDLOCK_OPTIMISE_PROGRAMS)
    string(APPEND CMAKE_CXX_FLAGS_RELEASE " -O0")
  endif()
  add_subdirectory(${folder})
endfunction()
