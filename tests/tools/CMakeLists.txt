add_executable(with_nodes with_nodes.cpp)
redlock_strict(with_nodes)
target_link_libraries(with_nodes PRIVATE redlock_support redlock::redlock)

redlock_test_suite(tools)
