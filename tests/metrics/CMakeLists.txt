if(NOT REDLOCK_BUILD_PROMETHEUS)
  return()
endif()

redlock_test_suite(metrics)
target_link_libraries(metrics_tests PRIVATE redlock::prometheus)
add_dependencies(metrics_tests metrics_example with_nodes)

# The system's Python is the one that has python3-yaml.
add_test(NAME Metrics.AlertsFireWhenTheyShould COMMAND /usr/bin/python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/alerts_test.py)
add_test(NAME Metrics.PrometheusScrapesTheExample
  COMMAND with_nodes python3 ${CMAKE_CURRENT_SOURCE_DIR}/scrape_test.py $<TARGET_FILE:metrics_example>)
set_tests_properties(Metrics.AlertsFireWhenTheyShould Metrics.PrometheusScrapesTheExample PROPERTIES LABELS metrics)
