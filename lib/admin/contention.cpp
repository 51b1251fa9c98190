// Who waits for what: of all clients, as the nodes know it, and of this one.

#include <algorithm>
#include <chrono>
#include <map>
#include <tuple>
#include <utility>

#include "admin/calls.hpp"
#include "group/node_group.hpp"
#include "protocol/holders.hpp"

namespace redlock::admin {
namespace {

using Queue = core::Queues::Queue;

using Time = std::chrono::system_clock::time_point;

std::optional<Time> cluster_time(const core::NodeGroup& nodes) {
  const bool is_known = nodes.quorum().is_met_by(nodes.roster().fit());
  return is_known ? std::optional<Time>(std::chrono::microseconds(nodes.rough_time(nodes.now()))) : std::nullopt;
}

void set_holder(Contention& contention, const std::optional<core::KnownHolder>& known, std::optional<Time> now) {
  if (!known) {
    return;
  }
  contention.holder = known->holder;
  contention.holders = known->count;
  if (now && known->holder.owner) {
    contention.held_for = std::max(std::chrono::floor<core::Millis>(*now - known->holder.owner->since), {});
  }
}

class ContentionSearch final : public QueryFor<std::vector<Contention>> {
 public:
  explicit ContentionSearch(core::Dispatcher& dispatcher) : CallFor(dispatcher) {}

 private:
  static constexpr std::size_t most_names = 32;

  std::optional<core::Command> question_for(core::Node /*node*/) override { return core::command::ReadContended{}; }

  void on_step_ended() override {
    now_ = cluster_time(nodes_);
    if (!fail_without_quorum()) {
      finish();
    }
  }

  // The middle one of the nodes' figures is taken, so that one node's wrong clock or stale queue does not show.
  Contention merge(std::vector<const Queue*> copies) const {
    const auto middle = [&](auto field) {
      std::ranges::sort(copies, {}, field);
      return copies[copies.size() / 2]->*field;
    };
    Contention merged{.name = copies.front()->name,
                      .is_semaphore = copies.front()->is_pool,
                      .callers = middle(&Queue::callers),
                      .longest_wait = middle(&Queue::longest_wait)};
    std::vector<const core::Holders*> holders;
    holders.reserve(copies.size());
    for (const Queue* copy : copies) {
      holders.push_back(&copy->holders);
    }
    set_holder(merged,
               core::agree_on_holder(holders, answers_.size() - std::min(copies.size(), answers_.size()), quorum_),
               now_);
    return merged;
  }

  Result<Value> take_value() override {
    std::map<std::pair<std::string_view, bool>, std::vector<const Queue*>> by_name;
    for (const Answer& answer : answers_) {
      if (answer.problem().empty()) {
        for (const Queue& queue : answer.as<core::Queues>()->queues) {
          by_name[{queue.name, queue.is_pool}].push_back(&queue);
        }
      }
    }
    Value found;
    for (const auto& [name, copies] : by_name) {
      found.push_back(merge(copies));
    }
    std::ranges::sort(found, [](const Contention& a, const Contention& b) {
      return std::tie(b.callers, b.longest_wait, a.name) < std::tie(a.callers, a.longest_wait, b.name);
    });
    found.resize(std::min(found.size(), most_names));
    return found;
  }

  std::optional<Time> now_;
};

class OwnWaits final : public core::CallFor<std::vector<Contention>> {
 public:
  OwnWaits(core::Dispatcher& dispatcher, const core::Lines& lines) : CallFor(dispatcher), lines_(lines) {}

  void advance() override {
    lines_.for_each([this](const core::Line& line) {
      const core::LineMember& first = line.callers.front();
      Contention& wait = waits_.emplace_back(Contention{.name = first.wanted().names.front(),
                                                        .is_semaphore = first.wanted().kind == LockKind::permit,
                                                        .callers = line.size,
                                                        .longest_wait = since(first.arrival())});
      set_holder(wait, line.holder, cluster_time(nodes_));
      if (wait.holder) {
        wait.holder->time_left -= std::min(since(line.holder_seen_at), wait.holder->time_left);
      }
    });
    std::ranges::sort(waits_, [](const Contention& a, const Contention& b) {
      return std::tie(b.longest_wait, a.name) < std::tie(a.longest_wait, b.name);
    });
    finish();
  }

 private:
  core::Millis since(core::Instant time) const { return std::chrono::floor<core::Millis>(now() - time); }
  Result<Value> take_value() override { return std::move(waits_); }

  const core::Lines& lines_;
  Value waits_;
};

}  // namespace

std::shared_ptr<QueryFor<std::vector<Contention>>> most_contended(core::Dispatcher& dispatcher) {
  return std::make_shared<ContentionSearch>(dispatcher);
}

std::shared_ptr<core::CallFor<std::vector<Contention>>> own_waits(core::Dispatcher& dispatcher,
                                                                  const core::Lines& lines) {
  return std::make_shared<OwnWaits>(dispatcher, lines);
}

}  // namespace redlock::admin
