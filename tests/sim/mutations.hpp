#pragma once

// Ways to take a safeguard away, for `Setup::tamper` and `Setup::distort`. Both the stories and the seeds use them.

#include <algorithm>
#include <chrono>
#include <variant>

#include "protocol/batch.hpp"
#include "testing/keyspace.hpp"

namespace redlock::sim {

/// Makes a `Setup::tamper` that changes each command of one type.
template <class Command, class Change>
auto changing_commands(const Change& change) {
  return [change](core::Batch& batch, testing::Keyspace& /*data*/) {
    for (core::Command& command : batch.commands) {
      if (auto* const chosen = std::get_if<Command>(&command)) {
        change(*chosen);
      }
    }
  };
}

template <class Change>
auto changing_checks(const Change& change) {
  return changing_commands<core::command::CheckHealth>(change);
}

/// Makes a `Setup::distort` that changes each reply of one type.
template <class Reply, class Change>
auto changing_replies(Change change) {
  return [change](core::BatchReply& answer) {
    for (core::Reply& reply : answer.replies) {
      if (auto* const chosen = std::get_if<Reply>(&reply)) {
        change(*chosen);
      }
    }
  };
}

/// The same for a health check that has read both INFO and the stamp.
template <class Change>
auto changing_guard_readings(Change change) {
  return changing_replies<core::Health>([change](core::Health& health) {
    if (health.guard && health.info) {
      change(*health.guard, *health.info);
    }
  });
}

inline void end_keyless_records(core::BatchReply& answer) {
  changing_replies<core::ClaimVote>([](core::ClaimVote& vote) {
    for (core::Record& record : vote.records) {
      record.watched = record.has_key ? record.watched : 2 * record.span;
    }
  })(answer);
}

/// A node counts as watched for all of its uptime, even with no stamp.
inline void believe_uptime(core::BatchReply& answer) {
  changing_guard_readings([](core::GuardReading& reading, const core::ServerInfo& info) {
    core::Stamp& stamp = reading.stamp;
    stamp = stamp.id == 0 ? core::Stamp{.id = 1, .history = info.run_id + ":0"} : stamp;
    stamp.watched = std::max<core::Millis>(stamp.watched, std::chrono::seconds(info.uptime_seconds - 1));
  })(answer);
  answer.memory.stamp = answer.memory.stamp == 0 ? 1 : answer.memory.stamp;
}

inline void hide_check_counts(core::BatchReply& answer) {
  answer.memory.checks = {};
  changing_guard_readings([](core::GuardReading& reading, const core::ServerInfo& /*info*/) {
    reading.checks_before = reading.checks_after = {};
  })(answer);
}

inline void copy_no_floor(core::Batch& batch, testing::Keyspace& data) {
  changing_checks([](core::command::CheckHealth& check) { check.floor = 0; })(batch, data);
}

}  // namespace redlock::sim
