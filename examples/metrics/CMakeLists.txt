if(NOT REDLOCK_BUILD_PROMETHEUS)
  return()
endif()

find_package(prometheus-cpp CONFIG REQUIRED)
find_package(spdlog REQUIRED)

add_executable(metrics_example main.cpp)
redlock_strict(metrics_example)
target_link_libraries(metrics_example PRIVATE redlock::prometheus prometheus-cpp::pull spdlog::spdlog)
