#include "testing/memory_transport.hpp"

#include <utility>

namespace redlock::testing {
namespace {

using namespace std::chrono_literals;
using protocol::Engine;
using protocol::Instant;
using protocol::Node;
using protocol::NodeSet;
using redis::Value;

Value answer(Keyspace& data, const std::vector<std::string>& words) {
  if (words.size() != 2 || words.front() != "GET") {
    return {.type = Value::Type::error, .text = "ERR a node in memory does not know this command"};
  }
  const std::string* const text = data.get(words.back());
  return text ? Value{.type = Value::Type::text, .text = *text} : Value{};
}

class MemoryTransport final : public client::Transport {
 public:
  explicit MemoryTransport(std::shared_ptr<World> world) : world_(std::move(world)), turns_(world_->turns) {}
  ~MemoryTransport() override { leave(); }

  Instant now() const override { return turns_.now(); }

  void interrupt() override {
    const Turns::Lock lock = turns_.lock();
    turns_.wake(seat_);
  }

  void on_blocked(const std::function<bool(protocol::Duration)>& ended_within) override {
    world_->run_until(ended_within);
  }

  void start(Engine& engine) override {
    const Turns::Lock lock = turns_.lock();
    engine_ = &engine;
    seat_.channel = engine.wake_channel();
    turns_.join(seat_);
    for (const Node node : NodeSet::first(world_->nodes.size())) {
      world_->nodes[node].subscribe(seat_.channel);
      world_->report(node, seat_);
    }
  }

  void send(std::span<const std::shared_ptr<const protocol::Batch>> batches) override {
    const Turns::Lock lock = turns_.lock();
    for (const auto& batch : batches) {
      for (const Node node : batch->to & world_->up) {
        turns_.post(seat_, [node, replies = world_->execute(node, *batch)](Engine& engine, Instant at) {
          for (const protocol::Reply& reply : replies) {
            engine.on_reply(node, reply, at);
          }
        });
      }
      // Waiters are ordered by their time of arrival, so no two may share one.
      if (batch->op == protocol::Op::claim) {
        turns_.move_clock(now() + 1us);
      }
    }
  }

  void reconnect(Node node) override {
    const Turns::Lock lock = turns_.lock();
    world_->report(node, seat_);
  }

  void ask(Node node, const redis::Commands& commands, redis::OnReplies done) override {
    std::vector<Value> replies;
    if (const Turns::Lock lock = turns_.lock(); world_->up.has(node)) {
      for (const std::vector<std::string>& words : commands) {
        replies.push_back(answer(world_->data(node), words));
      }
    }
    done(std::move(replies));
  }

  void wait(Instant until) override {
    Turns::Lock lock = turns_.lock();
    turns_.wait_for_turn(lock, seat_, until);
    if (now() >= next_checkup_) {
      next_checkup_ = now() + engine_->config().checkup_interval();
      for (const Node node : world_->up) {
        world_->report(node, seat_);
      }
    }
    const std::vector<Letter> mail = std::exchange(seat_.mail, {});
    lock.unlock();
    for (const Letter& letter : mail) {
      letter(*engine_, now());
    }
  }

  void stop() override { leave(); }

 private:
  void leave() {
    const Turns::Lock lock = turns_.lock();
    for (MemoryNode& node : world_->nodes) {
      node.unsubscribe(seat_.channel);
    }
    turns_.leave(seat_);
  }

  const std::shared_ptr<World> world_;
  Turns& turns_;
  Seat seat_;
  Engine* engine_ = nullptr;
  Instant next_checkup_;
};

}  // namespace

std::unique_ptr<client::Transport> memory_transport(std::shared_ptr<World> world) {
  return std::make_unique<MemoryTransport>(std::move(world));
}

}  // namespace redlock::testing
