add_executable(example_sharded main.cpp)
redlock_strict(example_sharded)
target_link_libraries(example_sharded PRIVATE redlock::redlock)
