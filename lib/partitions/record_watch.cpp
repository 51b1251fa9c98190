#include "partitions/record_watch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <utility>

namespace redlock::core {
namespace {

constexpr int readings_per_ttl = 8;
constexpr std::size_t keys_per_command = 100;

}  // namespace

Instant RecordWatch::advance(const Standing& standing) {
  const Dispatcher& dispatcher = parts_.leases.dispatcher;
  if (standing.workers == 1 || dispatcher.nodes.config().expiry == Expiry::classic) {
    return never;
  }
  if (dispatcher.clock.now() >= due_) {
    due_ = dispatcher.clock.now() + std::max(partition_.terms.ttl / readings_per_ttl, Sweeper::fastest_pace);
    if (dispatcher.window.is_open(Lane::others) && parts_.expiry.has_room_for(RecordExpiry::Cause::in_the_way)) {
      read(standing);
    }
  }
  return due_;
}

// Each partition is read by two workers, since either may be the owner that dies.
void RecordWatch::read(const Standing& standing) {
  NodeGroup& nodes = parts_.leases.dispatcher.nodes;
  const std::string pool = nodes.config().side_key(keys::permit) + partition_.names.front();
  std::vector<command::ReadRecords> reads;
  for (std::size_t index = 0; std::cmp_less(index, partition_.permits); ++index) {
    if (index % standing.workers == standing.rank || (index + 1) % standing.workers == standing.rank) {
      if (reads.empty() || reads.back().keys.size() == keys_per_command) {
        reads.emplace_back();
      }
      reads.back().keys.push_back(fmt::format("{}:{}", pool, index));
    }
  }
  stop();
  for (command::ReadRecords& each : reads) {
    if (!nodes.able_to_lock().empty()) {
      rounds_.push_back(nodes.send(std::move(each), nodes.able_to_lock(), this));
    }
  }
}

void RecordWatch::on_reply(Round& /*round*/, Node node, Reply&& reply) {
  if (const auto* const found = std::get_if<Records>(&reply)) {
    for (const Record& record : found->records) {
      parts_.expiry.add(node, record, RecordExpiry::Cause::in_the_way);
    }
  }
}

void RecordWatch::stop() {
  for (std::shared_ptr<Round>& round : std::exchange(rounds_, {})) {
    parts_.leases.dispatcher.nodes.leave(std::move(round));
  }
}

}  // namespace redlock::core
