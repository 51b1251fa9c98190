find_package(prometheus-cpp CONFIG REQUIRED)

add_library(redlock_prometheus collector.cpp)
redlock_library(redlock_prometheus prometheus)
redlock_strict(redlock_prometheus)
set_target_properties(redlock_prometheus PROPERTIES
  POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_link_libraries(redlock_prometheus PUBLIC redlock prometheus-cpp::core)
