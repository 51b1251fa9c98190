#include "redlock/metrics.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <string_view>
#include <utility>

namespace redlock {
namespace {

using Seconds = std::chrono::duration<double>;

constexpr std::array<std::string_view, 5> own_labels{"le", "node", "outcome", "reason", "state"};

// Every series exists from the start, or `increase` would miss the first failure of each kind.
constexpr std::array acquire_errors{Errc::busy,          Errc::unavailable, Errc::cancelled, Errc::invalid_argument,
                                    Errc::misconfigured, Errc::overloaded,  Errc::closed};
constexpr std::array release_errors{Errc::lost, Errc::unavailable, Errc::misconfigured, Errc::overloaded, Errc::closed};
constexpr std::array loss_reasons{LossReason::expired, LossReason::taken, LossReason::max_hold, LossReason::closed};
constexpr std::array node_states{NodeState::connecting, NodeState::voting, NodeState::guarded,
                                 NodeState::behind,     NodeState::down,   NodeState::misconfigured};

// The answer to one scrape. Samples go to the metric that was started last.
class Page {
 public:
  explicit Page(Metric::Labels common) : common_(std::move(common)) {}

  Page& counter(const char* name, const char* help) { return start(name, help, Metric::Type::counter); }
  Page& gauge(const char* name, const char* help) { return start(name, help, Metric::Type::gauge); }

  template <class Number>
  Page& sample(Number value, Metric::Labels labels = {}) {
    labels.insert(labels.begin(), common_.begin(), common_.end());
    metrics_.back().series.push_back({.labels = std::move(labels), .value = static_cast<double>(value)});
    return *this;
  }

  template <class Key, std::size_t size>
  void sample_each(const char* label, std::map<Key, std::uint64_t> counts, const std::array<Key, size>& expected) {
    for (const Key key : expected) {
      counts.try_emplace(key, 0);
    }
    for (const auto& [key, count] : counts) {
      sample(count, {{label, to_string(key)}});
    }
  }

  void histogram(const char* name, const char* help, const Histogram& source) {
    start(name, help, Metric::Type::histogram);
    metrics_.back().series.push_back({.labels = common_, .histogram = source});
  }

  std::vector<Metric> take() { return std::move(metrics_); }

 private:
  Page& start(const char* name, const char* help, Metric::Type type) {
    metrics_.push_back({.name = name, .help = help, .type = type});
    return *this;
  }

  Metric::Labels common_;
  std::vector<Metric> metrics_;
};

void add_locks(Page& page, const Stats& stats) {
  page.counter("redlock_acquires_total", "Acquires that have ended, by outcome.")
      .sample(stats.acquired, {{"outcome", "acquired"}})
      .sample_each("outcome", stats.acquire_failures, acquire_errors);
  page.counter("redlock_acquires_contended_total", "Acquires that found the lock taken, whatever their outcome.")
      .sample(stats.contended);
  page.counter("redlock_acquires_blocked_by_record_total", "Acquires that met a record which had outlived its key.")
      .sample(stats.blocked_by_record);
  page.counter("redlock_renewals_total", "Rounds of renewal, by outcome.")
      .sample(stats.renewals, {{"outcome", "renewed"}})
      .sample(stats.renewal_failures, {{"outcome", "failed"}});
  page.counter("redlock_leases_lost_total", "Leases that ended before their release, by reason.")
      .sample_each("reason", stats.losses, loss_reasons);
  page.counter("redlock_releases_total", "Releases, by outcome.")
      .sample(stats.released, {{"outcome", "released"}})
      .sample_each("outcome", stats.release_failures, release_errors);
  page.counter("redlock_events_dropped_total", "Events and log lines that slow hooks missed.")
      .sample(stats.dropped_events);
  page.gauge("redlock_leases_held", "Leases that are valid now.").sample(stats.held);
  page.gauge("redlock_acquires_waiting", "Acquires that are under way now.").sample(stats.waiting);
  page.gauge("redlock_client_disagreements",
             "Other settings in use on these nodes, under which a lock could be granted twice.")
      .sample(stats.disagreements);
  page.histogram("redlock_acquire_wait_seconds", "Time from an acquire's start to its outcome.", stats.wait_time);
  page.histogram("redlock_lease_hold_seconds", "Time from a grant to its release.", stats.hold_time);
}

void add_nodes(Page& page, const std::vector<NodeStatus>& nodes) {
  page.gauge("redlock_quorum_nodes", "How many voting nodes a grant needs.").sample((nodes.size() / 2) + 1);
  page.gauge("redlock_node_state", "1 for the state that the node is in, and 0 for the others.");
  for (const NodeStatus& node : nodes) {
    for (const NodeState state : node_states) {
      page.sample(node.state == state, {{"node", node.node}, {"state", to_string(state)}});
    }
  }
  page.gauge("redlock_node_latency_seconds", "The round trip of the node's last health check.");
  for (const NodeStatus& node : nodes) {
    page.sample(Seconds(node.latency).count(), {{"node", node.node}});
  }
  page.gauge("redlock_node_guard_remaining_seconds", "How much longer the restart guard keeps the node from voting.");
  for (const NodeStatus& node : nodes) {
    page.sample(Seconds(node.guard_left).count(), {{"node", node.node}});
  }
}

bool is_free_label(std::string_view name) {
  constexpr std::string_view allowed = "0123456789_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  return name.find_first_not_of(allowed) == std::string_view::npos && name.find_first_of("0123456789") != 0 &&
         !name.empty() && !name.starts_with("__") && std::ranges::count(own_labels, name) == 0;
}

}  // namespace

Result<std::vector<Metric>> metrics_of(const Stats& stats, const std::map<std::string, std::string>& labels) {
  if (!std::ranges::all_of(labels, [](const auto& label) { return is_free_label(label.first); })) {
    return tl::unexpected(Error(Errc::invalid_argument,
                                "a label's name must be letters, digits and underscores, start with neither a digit "
                                "nor two underscores, and not be le, node, outcome, reason or state"));
  }
  Page page(Metric::Labels(labels.begin(), labels.end()));
  add_locks(page, stats);
  add_nodes(page, stats.nodes);
  return page.take();
}

}  // namespace redlock
