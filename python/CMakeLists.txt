enable_language(C)
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

# `libredlock.testing` is left out if Lua is missing.
set(headers ${PROJECT_SOURCE_DIR}/include/redlock/redlock.h)
if(TARGET redlock_testing)
  list(APPEND headers ${PROJECT_SOURCE_DIR}/include/redlock/testing.h)
endif()
add_custom_command(OUTPUT binding.c
  COMMAND Python::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/native/generate.py binding.c ${headers}
  DEPENDS native/generate.py ${headers} VERBATIM)

set(package ${CMAKE_CURRENT_BINARY_DIR}/libredlock)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/native/exports.map)

# The code that cffi generates chooses the stable ABI by itself, except on a free-threaded Python, which has none.
set(suffix .abi3.so)
if(Python_SOABI MATCHES "^cpython-[0-9]+t")
  set(suffix .${Python_SOABI}.so)
endif()

Python_add_library(redlock_python MODULE binding.c)
set_target_properties(redlock_python PROPERTIES OUTPUT_NAME _native SUFFIX ${suffix} LIBRARY_OUTPUT_DIRECTORY ${package}
  C_STANDARD 11 UNITY_BUILD OFF LINK_DEPENDS ${exports})
target_link_libraries(redlock_python PRIVATE $<TARGET_NAME_IF_EXISTS:redlock_testing> redlock::redlock)
target_link_options(redlock_python PRIVATE LINKER:--version-script=${exports} LINKER:--as-needed)

if(SKBUILD)
  install(TARGETS redlock_python DESTINATION libredlock)
else()
  # With these links, the package can be imported from the build folder.
  file(GLOB modules CONFIGURE_DEPENDS libredlock/*.py)
  file(MAKE_DIRECTORY ${package})
  foreach(module IN LISTS modules)
    cmake_path(GET module FILENAME name)
    file(CREATE_LINK ${module} ${package}/${name} SYMBOLIC)
  endforeach()
endif()
