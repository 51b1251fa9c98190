#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>
#include <tuple>
#include <utility>

#include "client/access.hpp"
#include "client/calls.hpp"
#include "client/driver.hpp"
#include "client/validate.hpp"
#include "redlock/testing.hpp"
#include "testing/memory_transport.hpp"
#include "testing/world.hpp"

namespace redlock::testing {
namespace {

using namespace std::chrono_literals;
using protocol::Millis;
using protocol::Node;
using protocol::NodeSet;
using Bids = std::vector<std::shared_ptr<const protocol::Bid>>;

constexpr std::string_view holder_token = "held by the test";
constexpr Millis all_time = std::chrono::years(100);

/// Declares a client's leases on one name lost, and adds their bids to `bids`.
class LoseCall final : public client::VoidCall {
 public:
  LoseCall(std::string name, Bids& bids) : name_(std::move(name)), bids_(bids) {}

  void start(client::Driver& driver) override {
    for (const auto& [lease_id, lease] : driver.leases()) {
      if (lease->name == name_ || std::ranges::count(lease->bid->keys, name_) > 0) {
        driver.engine().expire(lease_id, driver.now());
        bids_.push_back(lease->bid);
      }
    }
    driver.finish(id);
  }

 private:
  std::string name_;
  Bids& bids_;
};

void require(bool condition, const std::string& complaint) {
  if (!condition) {
    throw std::invalid_argument(complaint);
  }
}

void require_name(const std::string& name) {
  const Result<void> checked = client::check_name(name);
  require(checked.has_value(), checked ? "" : checked.error().message());
}

/// Changes the nodes between two rests, so that no command is under way.
template <class Change>
void change(World& world, Change apply) {
  world.settle();
  {
    const Turns::Lock lock = world.turns.lock_when_idle();
    apply();
  }
  world.settle();
}

// As a release does, so that waiters are woken.
void delete_keys(World& world, const Bids& bids) {
  protocol::Batch batch{.op = protocol::Op::release};
  for (const auto& bid : bids) {
    batch.commands.push_back({.op = protocol::Op::release, .bid = bid});
  }
  change(world, [&] {
    for (const Node node : NodeSet::first(world.nodes.size())) {
      world.execute(node, batch);
    }
  });
}

void switch_node(World& world, Node node, bool up) {
  require(node < world.nodes.size(),
          fmt::format("there is no node {}. Give a number from 0 to {}.", node, world.nodes.size() - 1));
  change(world, [&] {
    world.up = up ? world.up | NodeSet::of(node) : world.up - NodeSet::of(node);
    for (Seat* const seat : world.turns.seats()) {
      world.report(node, *seat);
    }
  });
}

}  // namespace

FakeNodes::FakeNodes(std::size_t count) {
  require(count >= 1 && count <= protocol::max_nodes,
          fmt::format("count is {}. Make it from 1 to {}.", count, protocol::max_nodes));
  world_ = std::make_shared<World>(count);
}

Client FakeNodes::open(Options options) {
  std::vector<std::string> labels;
  for (const Node node : NodeSet::first(world_->nodes.size())) {
    labels.push_back(fmt::format("memory:{}", node));
  }
  options.key_prefix.clear();
  options.tls = {};
  Result<protocol::Config> config = client::make_config(options, std::move(labels));
  require(config.has_value(), config ? "" : config.error().message());
  auto core = client::Core::start(std::move(*config), memory_transport(world_), options);
  world_->add(core);
  world_->settle();
  return client::Access::make_client(std::move(core));
}

void FakeNodes::hold(const std::string& name, Millis span) {
  require_name(name);
  require(span > 0ms, fmt::format("span is {} ms. Make it positive.", span.count()));
  change(*world_, [&] {
    for (const Node node : NodeSet::first(world_->nodes.size())) {
      world_->data(node).set(name, holder_token, std::min(span, all_time).count());
    }
  });
  force_loss(name);
}

void FakeNodes::release(const std::string& name) {
  require_name(name);
  delete_keys(*world_,
              {std::make_shared<protocol::Bid>(protocol::Bid{.keys = {name}, .token = std::string(holder_token)})});
}

bool FakeNodes::is_held(const std::string& name) {
  require_name(name);
  world_->settle();
  const Turns::Lock lock = world_->turns.lock_when_idle();
  std::size_t holding = 0;
  for (const Node node : NodeSet::first(world_->nodes.size())) {
    holding += world_->data(node).exists(name) ? 1U : 0U;
  }
  return holding > world_->nodes.size() / 2;
}

void FakeNodes::force_loss(const std::string& name) {
  require_name(name);
  world_->settle();
  Bids bids;
  for (const auto& core : world_->cores()) {
    // A closed client has lost its leases already.
    std::ignore = core->wait_for(std::make_unique<LoseCall>(name, bids));
  }
  delete_keys(*world_, bids);
}

void FakeNodes::take_down(std::size_t node) { switch_node(*world_, node, false); }

void FakeNodes::bring_up(std::size_t node) { switch_node(*world_, node, true); }

void FakeNodes::advance(Millis span) {
  require(span >= 0ms && span <= all_time - elapsed(),
          fmt::format("span is {} ms. Make it zero or more, and stay within 100 years in all.", span.count()));
  world_->advance(span);
}

Millis FakeNodes::elapsed() const { return std::chrono::floor<Millis>(world_->turns.now() - Turns::origin); }

}  // namespace redlock::testing
