# The tests of redlock-chaos. `run` has the slow ones.
if(NOT TARGET redlock_chaos)
  return()
endif()

add_executable(chaos_stock stock/stock.cpp)
redlock_strict(chaos_stock)
target_compile_options(chaos_stock PRIVATE -O0)
target_include_directories(chaos_stock PRIVATE ${PROJECT_SOURCE_DIR}/examples)
target_link_libraries(chaos_stock PRIVATE redlock_support redlock::redlock)
target_compile_definitions(chaos_stock PRIVATE
  REDIS_KIT="${PROJECT_SOURCE_DIR}/kit/redis.lua" STOCK_SCRIPT="${CMAKE_CURRENT_SOURCE_DIR}/stock/stock.lua")

file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.py)
foreach(module IN LISTS modules)
  string(REGEX REPLACE "^test_|[.]py$" "" name ${module})
  add_test(NAME chaos_${name} COMMAND ${REDLOCK_CHAOS_PYTHON} -B -m unittest ${module}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(chaos_${name} PROPERTIES LABELS chaos
    ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/chaos/home;REDLOCK_BUILD=${PROJECT_BINARY_DIR}")
endforeach()
