find_package(Boost 1.74 REQUIRED CONFIG)

add_executable(example_leader desk.cpp main.cpp)
redlock_strict(example_leader)
target_link_libraries(example_leader PRIVATE redlock::redlock Boost::headers)
