find_package(Boost 1.74 REQUIRED CONFIG)

add_executable(example_asio main.cpp)
redlock_strict(example_asio)
target_link_libraries(example_asio PRIVATE redlock::redlock Boost::headers)
