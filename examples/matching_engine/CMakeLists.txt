add_executable(matching_engine desks.cpp main.cpp)
redlock_strict(matching_engine)
target_link_libraries(matching_engine PRIVATE redlock_support redlock::redlock)
target_compile_definitions(matching_engine PRIVATE REDIS_KIT="${CMAKE_CURRENT_SOURCE_DIR}/../../kit/redis.lua")
