#pragma once

// Ways to take a safeguard away, for `Setup::tamper` and `Setup::distort`. Both the stories and the seeds use them.

#include <algorithm>
#include <memory>

#include "protocol/commands.hpp"
#include "testing/keyspace.hpp"

namespace redlock::sim {

/// Changes the reply's report, if it is of this type.
template <class Report, class Change>
void change_report(core::Reply& reply, Change change) {
  if (const auto* const report = std::get_if<Report>(reply.report.get())) {
    Report changed = *report;
    change(changed);
    reply.report = std::make_shared<core::Report>(std::move(changed));
  }
}

template <class Change>
void change_check(core::Batch& batch, Change change) {
  if (batch.op == core::Op::check_health) {
    auto check = std::get<core::Check>(*batch.commands.front().arguments);
    change(check);
    batch.commands.front().arguments = std::make_shared<core::Arguments>(std::move(check));
  }
}

inline void end_keyless_records(core::Reply& reply) {
  change_report<std::vector<core::Record>>(reply, [](std::vector<core::Record>& records) {
    for (core::Record& record : records) {
      record.watched = record.has_key ? record.watched : 2 * record.span;
    }
  });
}

/// A node counts as watched for all of its uptime, even with no stamp.
inline void believe_uptime(core::Reply& reply) {
  change_report<core::Health>(reply, [](core::Health& health) {
    if (health.stamp.id == 0 && health.info) {
      health.stamp = {.id = 1, .history = health.info->run_id + ":0"};
    }
    if (health.info) {
      health.stamp.watched =
          std::max<core::Millis>(health.stamp.watched, std::chrono::seconds(health.info->uptime_seconds - 1));
    }
  });
  reply.memory.stamp = reply.memory.stamp == 0 ? 1 : reply.memory.stamp;
}

inline void hide_check_counts(core::Reply& reply) {
  reply.memory.checks = {};
  change_report<core::Health>(reply, [](core::Health& health) { health.checks_before = health.checks_after = {}; });
}

inline void copy_no_floor(core::Batch& batch, testing::Keyspace& /*data*/) {
  change_check(batch, [](core::Check& check) { check.floor = 0; });
}

}  // namespace redlock::sim
