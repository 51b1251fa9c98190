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

function(redlock_chaos_test name)
  add_test(NAME chaos.${name} COMMAND ${REDLOCK_CHAOS_PYTHON} -B -m unittest ${name}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(chaos.${name} PROPERTIES LABELS chaos
    ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/chaos/home;REDLOCK_TEST_BUILD=${PROJECT_BINARY_DIR}")
endfunction()

file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.py)
list(REMOVE_ITEM modules test_service.py)
foreach(module IN LISTS modules)
  redlock_chaos_test(${module})
endforeach()

# These mostly wait, so each is a test of its own, which can run beside others.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS test_service.py)
file(STRINGS test_service.py lines REGEX "^    def test_")
foreach(line IN LISTS lines)
  string(REGEX MATCH "test_[a-z0-9_]+" name "${line}")
  redlock_chaos_test(test_service.Service.${name})
endforeach()
