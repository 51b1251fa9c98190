if(NOT REDLOCK_BUILD_PROMETHEUS)
  return()
endif()

redlock_test_suite(metrics)
target_link_libraries(metrics_tests PRIVATE redlock::prometheus)
add_dependencies(metrics_tests metrics_example with_nodes)

add_test(NAME Metrics.AlertsFireWhenTheyShould COMMAND promtool test rules ${CMAKE_CURRENT_SOURCE_DIR}/alerts_test.yml)
add_test(NAME Metrics.PrometheusScrapesTheExample
  COMMAND with_nodes python3 ${CMAKE_CURRENT_SOURCE_DIR}/scrape_test.py $<TARGET_FILE:metrics_example>)
set_tests_properties(Metrics.AlertsFireWhenTheyShould Metrics.PrometheusScrapesTheExample PROPERTIES LABELS metrics)
