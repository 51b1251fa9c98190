#include "runtime/network.hpp"

#include <array>
#include <deque>
#include <utility>

#include "net/tls.hpp"
#include "runtime/connection.hpp"

namespace redlock::detail {
namespace {

using core::Purpose;

constexpr std::array purposes{Purpose::commands, Purpose::notices, Purpose::test};

class Network final : public Transport {
 public:
  explicit Network(std::vector<Target> targets) : targets_(std::move(targets)) {}

  core::Instant now() const override { return core::Instant(net::now()); }
  core::Duration wall_time() const override { return std::chrono::system_clock::now().time_since_epoch(); }
  void interrupt() override { wakeup_.signal(); }

  void wait(core::Engine& engine) override {
    timer_.set_no_later_than(engine.next_deadline().time_since_epoch());
    loop_.run_once();
  }

  void carry_out(core::Engine& engine, const core::Turn& turn) override {
    if (connections_.empty()) {
      make_connections(engine);
    }
    for (const core::Order& order : turn.orders) {
      connection(order.node, order.purpose).carry_out(order.action);
    }
    for (const std::shared_ptr<const core::Batch>& batch : turn.batches) {
      add(*batch, engine.config());
      if (out_.bytes().size() > longest_write) {
        flush();
      }
    }
    flush();
  }

  void stop() override {
    connections_.clear();
    net::free_tls_state_of_thread();
  }

 private:
  /// A turn's commands leave in one system call, unless they take more than this. That bounds `out_`.
  static constexpr std::size_t longest_write = std::size_t{128} << 10;

  /// The part of `out_` with the latest batches in a row that go to one node. It is sent from there, with no copy.
  struct Run {
    std::size_t begin = 0;
    std::size_t end = 0;
  };

  std::string_view bytes_of(Run run) const { return out_.bytes().substr(run.begin, run.end - run.begin); }

  void add(const core::Batch& batch, const core::Config& config) {
    const std::size_t begin = out_.bytes().size();
    redis::encode(batch, config, out_);
    for (const core::Node node : batch.to) {
      Run& run = runs_[node];
      if (run.end != begin) {
        connection(node, Purpose::commands).write(bytes_of(run));
        run.begin = begin;
      }
      run.end = out_.bytes().size();
    }
  }

  void flush() {
    for (core::Node node = 0; node < runs_.size(); ++node) {
      connection(node, Purpose::commands).flush(bytes_of(std::exchange(runs_[node], {})));
      connection(node, Purpose::notices).flush({});
    }
    out_.clear();
  }

  void make_connections(core::Engine& engine) {
    for (core::Node node = 0; node < targets_.size(); ++node) {
      for (const Purpose purpose : purposes) {
        connections_.emplace_back(loop_, targets_[node], engine, node, purpose);
      }
    }
  }

  Connection& connection(core::Node node, Purpose purpose) {
    return connections_[(purposes.size() * node) + static_cast<std::size_t>(purpose)];
  }

  std::vector<Target> targets_;
  net::Loop loop_;
  net::Wakeup wakeup_;
  net::IoEvent wakeup_event_{loop_, wakeup_.fd(), net::IoEvent::For::each_write_to_it, [] {}};
  net::Timer timer_{loop_};
  std::deque<Connection> connections_;  ///< One for each node and purpose, from the first turn on.
  redis::Writer out_;
  std::vector<Run> runs_ = std::vector<Run>(targets_.size());
};

}  // namespace

std::unique_ptr<Transport> network_transport(const std::vector<address::Address>& addresses, const Options& options,
                                             const net::Resolver& resolver) {
  const auto credentials = options.credentials ? std::make_shared<CredentialSource>(options.credentials) : nullptr;
  std::vector<Target> targets;
  targets.reserve(addresses.size());
  for (const address::Address& address : addresses) {
    targets.push_back({.address = address, .tls = options.tls, .credentials = credentials, .resolver = resolver});
  }
  return std::make_unique<Network>(std::move(targets));
}

}  // namespace redlock::detail
