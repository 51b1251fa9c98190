enable_language(C)
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

set(header ${PROJECT_SOURCE_DIR}/include/redlock/redlock.h)
add_custom_command(OUTPUT binding.c
  COMMAND Python::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/native/generate.py binding.c ${header}
  DEPENDS native/generate.py ${header} VERBATIM)

set(package ${CMAKE_CURRENT_BINARY_DIR}/libredlock)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/native/exports.map)

# The code that cffi generates defines Py_LIMITED_API itself, so this target needs no option for the stable ABI.
Python_add_library(redlock_python MODULE binding.c)
set_target_properties(redlock_python PROPERTIES OUTPUT_NAME _native SUFFIX .abi3.so LIBRARY_OUTPUT_DIRECTORY ${package}
  C_STANDARD 11 UNITY_BUILD OFF LINK_DEPENDS ${exports})
target_link_libraries(redlock_python PRIVATE redlock::redlock)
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
