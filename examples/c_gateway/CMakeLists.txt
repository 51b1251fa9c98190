add_executable(example_c_gateway main.c)
redlock_strict(example_c_gateway)
target_link_libraries(example_c_gateway PRIVATE redlock::redlock)
