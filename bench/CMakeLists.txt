include(${PROJECT_SOURCE_DIR}/scripts/lib/old_releases.cmake)

find_package(fmt REQUIRED)

add_library(bench_adapter STATIC adapters/adapter.cpp adapters/channel.cpp adapters/socket.cpp)
redlock_strict(bench_adapter)
target_include_directories(bench_adapter PUBLIC . ${PROJECT_SOURCE_DIR}/lib)

redlock_server_preload(bench_early_boot harness/preload/early_boot.cpp)

file(GLOB sources CONFIGURE_DEPENDS harness/*.cpp)
add_executable(redlock_bench ${sources})
redlock_strict(redlock_bench)
target_link_libraries(redlock_bench PRIVATE bench_adapter redlock_support redlock_objects)
target_compile_definitions(redlock_bench PRIVATE EARLY_BOOT="$<TARGET_FILE:bench_early_boot>")

add_executable(bench_transfers transfers.cpp)
redlock_strict(bench_transfers)
target_link_libraries(bench_transfers PRIVATE fmt::fmt redlock_support redlock::redlock)

foreach(target bench_bystanders bench_bystanders_before)
  add_executable(${target} EXCLUDE_FROM_ALL bystanders.cpp)
  redlock_strict(${target})
  target_link_libraries(${target} PRIVATE fmt::fmt redlock_support)
endforeach()
target_link_libraries(bench_bystanders PRIVATE redlock::redlock)
redlock_use_old_release(bench_bystanders_before 0.2.0 tests)

file(GLOB sources CONFIGURE_DEPENDS fleet/*.cpp)
add_executable(bench_fleet EXCLUDE_FROM_ALL ${sources})
redlock_strict(bench_fleet)
target_include_directories(bench_fleet PRIVATE .)
target_link_libraries(bench_fleet PRIVATE fmt::fmt redlock_support redlock::redlock)

set(adapters ${CMAKE_CURRENT_BINARY_DIR}/adapters)

# The program that runs one contender's callers. The harness looks for it in adapters/, beside itself.
function(redlock_adapter name source)
  add_executable(bench_${name} ${source})
  redlock_strict(bench_${name})
  target_link_libraries(bench_${name} PRIVATE bench_adapter ${ARGN})
  set_target_properties(bench_${name} PROPERTIES OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${adapters})
endfunction()

redlock_adapter(mutex adapters/mutex.cpp)
redlock_adapter(ours adapters/ours.cpp redlock::redlock)

# Only scripts/bench builds this one.
redlock_adapter(first adapters/ours.cpp)
redlock_use_old_release(bench_first 0.1.0 bench)

# Of the library, the floor takes only the text of two scripts.
redlock_adapter(floor "adapters/floor.cpp;adapters/floor_commands.cpp")
redlock_embed_script(bench_floor release)
redlock_embed_script(bench_floor fence)
add_dependencies(redlock_bench bench_early_boot bench_floor bench_mutex bench_ours)

add_subdirectory(peers)
if(REDLOCK_BUILD_TESTS)
  add_subdirectory(tests)
endif()
