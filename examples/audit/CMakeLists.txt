find_package(nlohmann_json REQUIRED)

add_executable(example_audit main.cpp trail.cpp)
redlock_strict(example_audit)
target_link_libraries(example_audit PRIVATE redlock::redlock nlohmann_json::nlohmann_json)
