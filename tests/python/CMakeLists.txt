if(NOT TARGET redlock_python OR NOT TARGET redlock_cli)
  return()
endif()

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter)

add_custom_target(python_tests)
add_dependencies(python_tests redlock_cli redlock_python)

add_test(NAME python COMMAND Python::Interpreter -B -m pytest WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(python PROPERTIES LABELS python
  ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/python;REDLOCK_COMMAND=$<TARGET_FILE:redlock_cli>")
