#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <stdexcept>
#include <tuple>
#include <utility>

#include "api/access.hpp"
#include "api/validate.hpp"
#include "redlock/testing.hpp"
#include "testing/memory_transport.hpp"
#include "testing/world.hpp"

namespace redlock::testing {
namespace {

using namespace std::chrono_literals;
using core::Millis;
using core::Node;
using core::NodeSet;
using Bids = std::vector<std::shared_ptr<const core::Bid>>;

constexpr std::string_view holder_token = "held by the test";
constexpr Millis all_time = std::chrono::years(100);

void require(bool condition, const std::string& complaint) {
  if (!condition) {
    throw std::invalid_argument(complaint);
  }
}

void require_name(const std::string& name) {
  const Result<void> checked = detail::check_name(name);
  require(checked.has_value(), checked ? "" : checked.error().message());
}

/// Changes the nodes while no command is under way, and waits for all that follows from the change.
template <class Change>
void change(World& world, Change apply) {
  world.settle();
  {
    const VirtualTime::Lock lock = world.time.lock_when_idle();
    apply();
  }
  world.settle();
}

// Deletes the bids' keys on every node. It uses the release script, so that waiters are woken.
void delete_keys(World& world, const Bids& bids) {
  core::Batch batch;
  for (const auto& bid : bids) {
    batch.commands.emplace_back(core::command::Release{bid});
  }
  change(world, [&] {
    for (const Node node : NodeSet::first(bids.empty() ? 0 : world.nodes.size())) {
      world.execute(node, batch);
    }
  });
}

void switch_node(World& world, Node node, bool up) {
  require(node < world.nodes.size(),
          fmt::format("there is no node {}. Give a number from 0 to {}.", node, world.nodes.size() - 1));
  change(world, [&] {
    world.up = up ? world.up | NodeSet::of(node) : world.up - NodeSet::of(node);
    for (IoThread* const thread : up ? std::vector<IoThread*>() : world.time.threads()) {
      world.time.post(*thread, refusal(node, core::Purpose::commands));
    }
  });
  // Every client reconnects at once. Its back-off might never end, since the test need not move the clock again.
  for (const auto& runtime : world.runtimes()) {
    runtime->post(runtime->call_of([node, &engine = runtime->engine()] { engine.reconnect(node); }));
  }
  world.settle();
}

}  // namespace

FakeNodes::FakeNodes(std::size_t count) {
  require(count >= 1 && count <= core::max_nodes,
          fmt::format("count is {}. Make it from 1 to {}.", count, core::max_nodes));
  world_ = std::make_shared<World>(count);
}

Client FakeNodes::open(Options options) {
  std::vector<std::string> labels;
  for (const Node node : NodeSet::first(world_->nodes.size())) {
    labels.push_back(fmt::format("memory:{}", node));
  }
  options.key_prefix.clear();
  options.tls = {};
  Result<core::Config> config = detail::make_config(options, std::move(labels));
  require(config.has_value(), config ? "" : config.error().message());
  auto runtime = detail::Runtime::start(std::move(*config), memory_transport(world_), options);
  world_->add(runtime->shared_from_this());
  world_->settle();
  return detail::Access::make_client(std::move(runtime));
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
  delete_keys(*world_, {std::make_shared<core::Bid>(core::Bid{.names = {name}, .token = std::string(holder_token)})});
}

bool FakeNodes::is_held(const std::string& name) {
  require_name(name);
  world_->settle();
  const VirtualTime::Lock lock = world_->time.lock_when_idle();
  std::size_t holding = 0;
  for (const Node node : NodeSet::first(world_->nodes.size())) {
    holding += world_->data(node).exists(name) ? 1U : 0U;
  }
  return core::Quorum(world_->nodes.size()).is_met_by(holding);
}

void FakeNodes::force_loss(const std::string& name) {
  require_name(name);
  world_->settle();
  Bids bids;
  for (const auto& runtime : world_->runtimes()) {
    // The call fails only for a closed client, which has lost its leases already.
    const auto lose = [&] { std::ranges::move(runtime->engine().lose_leases(name), std::back_inserter(bids)); };
    std::ignore = runtime->wait_for(runtime->call_of(lose), detail::Runtime::Limit::none);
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

bool FakeNodes::advance_to_next_timer(Millis limit) {
  require(limit >= 0ms, fmt::format("limit is {} ms. Make it zero or more.", limit.count()));
  return world_->advance_once(limit > all_time ? core::never : VirtualTime::origin + limit);
}

Millis FakeNodes::elapsed() const { return std::chrono::floor<Millis>(world_->time.now() - VirtualTime::origin); }

}  // namespace redlock::testing
