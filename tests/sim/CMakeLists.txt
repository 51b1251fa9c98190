add_library(redlock_sim STATIC
  client.cpp conditions.cpp describe.cpp faults.cpp judge.cpp link.cpp oddities.cpp scenario.cpp script_coverage.cpp
  server.cpp timeline.cpp workers.cpp workload.cpp world.cpp)
redlock_strict(redlock_sim)
target_link_libraries(redlock_sim PUBLIC redlock_testing_internals)
target_include_directories(redlock_sim PUBLIC ..)
target_compile_definitions(redlock_sim PUBLIC SCRIPTS_FOLDER="${PROJECT_SOURCE_DIR}/lib/redis/scripts")

add_executable(soak soak.cpp)
redlock_strict(soak)
target_link_libraries(soak PRIVATE redlock_sim)

redlock_server_preload(set_clock set_clock.cpp)

redlock_test_suite(sim node_pair.cpp)
target_link_libraries(sim_tests PRIVATE redlock_sim)
target_compile_definitions(sim_tests PRIVATE
  SIM_SEEDS=$<IF:$<CONFIG:Debug>,20,1000> SET_CLOCK="$<TARGET_FILE:set_clock>")
add_dependencies(sim_tests set_clock)
