add_executable(example_transfer main.cpp)
redlock_strict(example_transfer)
target_link_libraries(example_transfer PRIVATE redlock::redlock)
