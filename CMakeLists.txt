cmake_minimum_required(VERSION 3.22)
project(redlock VERSION 0.1.0 DESCRIPTION "A distributed lock on a quorum of Redis servers" LANGUAGES CXX)

option(REDLOCK_BUILD_TESTS "Build the tests and the examples" ${PROJECT_IS_TOP_LEVEL})
option(REDLOCK_BUILD_BENCH "Build the benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(REDLOCK_WERROR "Treat warnings as errors" OFF)

include(cmake/Warnings.cmake)

add_subdirectory(lib)

if(REDLOCK_BUILD_TESTS OR REDLOCK_BUILD_BENCH)
  add_subdirectory(tests/support)
endif()
if(REDLOCK_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
