#pragma once

#include <optional>
#include <utility>

#include "admin/query.hpp"
#include "admin/reading.hpp"

namespace redlock::admin {

/// Reads a name's holders once, and fails unless a quorum of voting nodes has answered.
class HolderSearch : public Query {
 public:
  HolderSearch(core::Dispatcher& dispatcher, core::command::ReadHolders question)
      : Query(dispatcher), question_(std::move(question)) {}

  Reading read() const { return {question_.name, answers_, quorum_}; }

 protected:
  const core::command::ReadHolders question_;

 private:
  std::optional<core::Command> question_for(core::Node /*node*/) override { return question_; }
  bool has_heard_enough() const override { return read().is_final; }
  void on_step_ended() override;
};

}  // namespace redlock::admin
