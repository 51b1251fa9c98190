#include <gtest/gtest.h>
#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include <map>
#include <sstream>
#include <string>

#include "redlock/metrics.hpp"
#include "redlock/prometheus.hpp"
#include "support/eventually.hpp"
#include "support/matchers.hpp"
#include "support/nodes.hpp"

namespace redlock::support {
namespace {

class Collector : public ::testing::Test {
 protected:
  std::string page() const { return prometheus::TextSerializer().Serialize(collector->Collect()); }

  ::testing::AssertionResult shows(const std::string& line) const {
    return ::testing::AssertionResult(eventually([&] { return page().find('\n' + line + '\n') != std::string::npos; }))
           << page();
  }

  Nodes nodes{3};
  Client client = nodes.open();
  std::shared_ptr<prometheus::Collectable> collector = prometheus_collector(client).value();
};

TEST_F(Collector, CountsWhatHappenedAndNamesNoLock) {
  EXPECT_TRUE(shows(R"(redlock_acquires_total{outcome="busy"} 0)"));
  EXPECT_TRUE(shows(R"(redlock_releases_total{outcome="overloaded"} 0)"));
  auto lease = client.acquire("order:12345");
  ASSERT_TRUE(succeeded(lease));
  ASSERT_TRUE(failed_with(client.acquire("order:12345"), Errc::busy));
  ASSERT_TRUE(failed_with(client.acquire("order:12345"), Errc::busy));
  EXPECT_TRUE(shows(R"(redlock_acquires_total{outcome="acquired"} 1)"));
  EXPECT_TRUE(shows(R"(redlock_acquires_total{outcome="busy"} 2)"));
  EXPECT_TRUE(shows("redlock_acquires_contended_total 2"));
  EXPECT_TRUE(shows("redlock_leases_held 1"));
  EXPECT_TRUE(shows(R"(redlock_acquire_wait_seconds_bucket{le="600"} 3)"));
  EXPECT_TRUE(shows(R"(redlock_acquire_wait_seconds_bucket{le="+Inf"} 3)"));

  ASSERT_TRUE(succeeded(lease->release()));
  EXPECT_TRUE(shows(R"(redlock_releases_total{outcome="released"} 1)"));
  EXPECT_TRUE(shows("redlock_lease_hold_seconds_count 1"));
  EXPECT_TRUE(shows("redlock_leases_held 0"));
  EXPECT_EQ(page().find("order:"), std::string::npos);
}

TEST_F(Collector, ShowsLossesAndDeadNodes) {
  const auto lease = client.acquire("job");
  ASSERT_TRUE(succeeded(lease));
  nodes[0].kill();
  EXPECT_TRUE(shows("redlock_node_state{node=\"" + client.stats().nodes[0].node + R"(",state="voting"} 0)"));
  EXPECT_TRUE(shows("redlock_node_state{node=\"" + client.stats().nodes[1].node + R"(",state="voting"} 1)"));
  EXPECT_TRUE(shows("redlock_quorum_nodes 2"));
  client.close();
  EXPECT_TRUE(shows(R"(redlock_leases_lost_total{reason="closed"} 1)"));
}

TEST_F(Collector, AddsTheCallersLabelsAndRefusesBadOnes) {
  collector = prometheus_collector(client, {{"pool", "a \"b\"\n"}}).value();
  EXPECT_TRUE(shows(R"(redlock_renewals_total{pool="a \"b\"\n",outcome="failed"} 0)"));
  for (const char* name : {"", "two words", "9lives", "__name__", "le", "node"}) {
    EXPECT_TRUE(failed_with(prometheus_collector(client, {{name, "x"}}), Errc::invalid_argument, "label")) << name;
  }
}

TEST_F(Collector, GivesThePageThatTheLibraryWritesByItself) {
  ASSERT_TRUE(succeeded(client.acquire("job")));
  client.close();  // The stats now stand still.
  const prometheus::Labels labels{{"pool", "a \"b\"\\\n"}};
  collector = prometheus_collector(client, labels).value();
  // The two write a number with different counts of digits, and a histogram's lines in different orders.
  const auto lines_of = [](const std::string& text) {
    std::map<std::string, double> lines;
    std::istringstream stream(text);
    for (std::string line; std::getline(stream, line);) {
      const std::size_t end = line.starts_with('#') ? line.size() : line.rfind(' ');
      const std::size_t bound = line.find("le=\"");
      const std::string series = bound == std::string::npos
                                     ? line.substr(0, end)
                                     : line.substr(0, bound) + std::to_string(std::stod(line.substr(bound + 4)));
      lines[series] = end == line.size() ? 0 : std::stod(line.substr(end));
    }
    return lines;
  };
  const auto own = lines_of(prometheus_text(metrics_of(client.stats(), labels).value()));
  EXPECT_GT(own.size(), 100);
  EXPECT_EQ(own, lines_of(page()));
}

}  // namespace
}  // namespace redlock::support
