add_executable(example_leader main.cpp)
redlock_strict(example_leader)
target_link_libraries(example_leader PRIVATE redlock::redlock)
