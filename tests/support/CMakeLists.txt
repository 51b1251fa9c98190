# Servers, proxies and processes for the tests, the demo and the benchmarks. It does not need GoogleTest, and leaves
# the choice between `redlock` and `redlock_internals` to whoever links it.
include(${PROJECT_SOURCE_DIR}/cmake/Hiredis.cmake)
find_package(Threads REQUIRED)
find_package(tl-expected REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(redlock_support STATIC ${sources})
redlock_strict(redlock_support)
target_include_directories(redlock_support PUBLIC .. ${PROJECT_SOURCE_DIR}/include PRIVATE ${PROJECT_SOURCE_DIR}/lib)
target_link_libraries(redlock_support PUBLIC tl::expected Threads::Threads PRIVATE PkgConfig::redlock_hiredis)

# A library that is preloaded into servers, which have no sanitizer runtime.
function(redlock_server_preload target source)
  add_library(${target} MODULE ${source})
  redlock_strict(${target})
  target_compile_options(${target} PRIVATE -fno-sanitize=all)
  target_link_options(${target} PRIVATE -fno-sanitize=all)
endfunction()

redlock_server_preload(shifted_clock preload/shifted_clock.cpp)
add_dependencies(redlock_support shifted_clock)
target_compile_definitions(redlock_support PRIVATE
  REDIS_SCRIPT="${CMAKE_CURRENT_SOURCE_DIR}/redis.sh" SHIFTED_CLOCK="$<TARGET_FILE:shifted_clock>")
