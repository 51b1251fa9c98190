#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <vector>

#include "client/calls.hpp"
#include "redis/value.hpp"

namespace redlock::client {

struct SurveyAnswer {
  NodeStatus status{};
  std::vector<redis::Value> replies{};  ///< One per command, or none if the node did not answer.
  std::chrono::microseconds round_trip{};
  std::chrono::system_clock::time_point answered_at{};
};

/// One per node.
using Survey = std::vector<SurveyAnswer>;

/// Raw commands to every connected node, misconfigured ones too, for looking at them outside the protocol. It ends
/// when all have answered or are down, or after `node_timeout`, and fails only with `overloaded` or `closed`.
class SurveyCall final : public CallFor<Survey> {
 public:
  /// Ends the survey early. It runs on the I/O thread.
  using Enough = std::function<bool(const Survey&)>;

  /// `commands` has one entry per node. A node whose entry is empty is not asked.
  explicit SurveyCall(std::vector<redis::Commands> commands, Enough enough = {});

  void start(Driver& driver) override;
  protocol::Instant poll(Driver& driver) override;
  void deliver() override;
  bool adds_load() const override { return true; }

 private:
  /// Shared with the links, which may answer after the call has ended.
  struct Progress {
    Survey answers;
    protocol::NodeSet settled;
  };

  void ask(Driver& driver, protocol::Node node);

  std::vector<redis::Commands> commands_;
  Enough enough_;
  protocol::Instant deadline_;
  protocol::NodeSet asked_;
  std::shared_ptr<Progress> progress_ = std::make_shared<Progress>();
  Survey result_;
};

}  // namespace redlock::client
