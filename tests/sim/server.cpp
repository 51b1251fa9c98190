#include "sim/server.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.hpp"
#include "protocol/keys.hpp"
#include "redis/errors.hpp"
#include "redis/scripts.hpp"
#include "sim/describe.hpp"
#include "testing/round_trip.hpp"

namespace redlock::sim {

namespace {

// These differ on purpose from the client's own estimates, which no real server matches either.
constexpr double record_surcharge = 2.2;

double sets_per_command(const core::Command& command) {
  const core::Bid* const bid = core::bid_of(command);
  if (std::holds_alternative<core::command::Claim>(command)) {
    return (5 * static_cast<double>(bid->names.size())) + (0.02 * bid->permits);
  }
  const bool is_light =
      std::holds_alternative<core::command::Renew>(command) || std::holds_alternative<core::command::Release>(command);
  return is_light ? 1.5 * static_cast<double>(bid->names.size()) : 1;
}

// The error with which a server refuses the whole batch, or null if it runs it.
const char* refusal_of(const core::Batch& batch, Defect defect) {
  switch (defect) {
    case Defect::full:
      return batch.is<core::command::Set>() || batch.is<core::command::Claim>() ? "OOM" : nullptr;
    case Defect::loading:
      return "LOADING";
    case Defect::denies_keys:
      return batch.is_about_locks() ? "NOPERM key" : nullptr;
    case Defect::denies_loading:
      return batch.is<core::command::LoadScripts>() ? "NOPERM to run the 'script'" : nullptr;
    default:
      return nullptr;
  }
}

void show_in_health_check(Defect defect, core::Health& health) {
  core::ServerInfo& info = health.info.value();
  info.eviction_policy = defect == Defect::evicts ? "allkeys-lru" : "";
  info.replicas = defect == Defect::has_replicas ? 1 : 0;
  if (defect == Defect::same_run_id) {
    info.run_id = "same";
  } else if (defect == Defect::hides_info) {
    health.info.reset();
  } else if (defect == Defect::fails_checks) {
    health.guard.reset();
    health.script_failure = redis::decode_error("WRONGTYPE", "");
  }
}

}  // namespace

testing::Interpreter& shared_interpreter() {
  static testing::Interpreter interpreter;
  return interpreter;
}

Server::Server(Timeline& timeline, core::Node node) : timeline_(timeline), node_(node) {
  memory_.started = time() - (1h / 1us);
  name_run();
}

void Server::name_run() { memory_.run_id = std::to_string((1000 * node_) + static_cast<std::size_t>(starts_)); }

void Server::stop() {
  timeline_.note("n{} stops", node_);
  up_ = false;
}

void Server::start(Disk disk) {
  constexpr std::array contents{"empty", "with stale data", "with all its data"};
  timeline_.note("n{} starts {}", node_, contents.at(static_cast<std::size_t>(disk)));
  if (disk == Disk::durable) {
    save();
  } else if (disk == Disk::empty) {
    saved_ = {};
  }
  memory_ = testing::MemoryNode(shared_interpreter());
  data() = saved_;
  subscribers_.clear();
  memory_.started = time();
  ++starts_;
  name_run();
  up_ = true;
}

void Server::start_as_promoted_replica() {
  start(Disk::stale);
  timeline_.note("n{} is a promoted replica", node_);
  memory_.started -= 1h / 1us;
  memory_.calls["replicaof"] = 1;
}

void Server::start_as_standby() {
  start(Disk::empty);
  timeline_.note("n{} is a standby", node_);
  memory_.started -= 1h / 1us;
}

void Server::roll_back() {
  timeline_.note("n{} goes back to its snapshot", node_);
  data() = saved_;
  last_rollback_ = {.number = last_rollback_.number + 1,
                    .stamp = stamp().id,
                    .checks = data().zscore(keys::side_key(keys::checks), keys::all_checks).value_or(0)};
}

void Server::delete_keys() {
  timeline_.note("n{}'s keys are deleted", node_);
  for (const std::string& key : data().keys()) {
    if (!key.starts_with(keys::side) || key.starts_with(keys::side_key(keys::permit))) {
      data().del(key);
    }
  }
}

bool Server::has_records() {
  return std::ranges::any_of(std::array{keys::record, keys::index, keys::batch, keys::batches},
                             [&](std::string_view start) { return !data().keys(keys::side_key(start)).empty(); });
}

core::Stamp Server::stamp() {
  const std::string* const stored = data().get(keys::side_key(keys::stamp));
  std::string_view text = stored ? *stored : std::string_view();
  const Millis watched(core::number_in(text.substr(text.rfind(' ') + 1)).value_or(0));
  return {.id = core::number_in<std::uint64_t>(core::take_field(text, ' ')).value_or(0), .watched = watched};
}

void Server::swap_back() {
  timeline_.note("n{} is swapped with its old data", node_);
  data() = saved_;
  ++memory_.calls["swapdb"];
}

void Server::flush(bool by_swap) {
  timeline_.note("n{} is {}", node_, by_swap ? "swapped" : "flushed");
  data() = {};
  ++memory_.calls[by_swap ? "swapdb" : "flushall"];
}

void Server::set_replica(bool is_replica) {
  if (std::exchange(memory_.is_replica, is_replica) != is_replica) {
    timeline_.note("n{} becomes a {}", node_, is_replica ? "replica" : "master");
    ++memory_.calls["replicaof"];
  }
}

void Server::flush_scripts() {
  timeline_.note("n{} loses its scripts", node_);
  memory_.scripts.clear();
}

bool Server::has_scripts() const { return memory_.scripts.contains(redis::check_script.sha1); }

Time Server::queue_up(const core::Batch& batch) {
  double sets = 0;
  for (const core::Command& command : batch.commands) {
    sets += sets_per_command(command);
  }
  if (batch.is_about_locks() && batch.uses_records()) {
    sets *= record_surcharge;
  }
  // Work that is due at this instant may not have run yet, and no batch may pass it.
  const Time start = busy_until_ < timeline_.now() ? timeline_.now() : busy_until_ + 1ns;
  const Time done = start + core::scaled(time_per_set, sets);
  busy_until_ = done > timeline_.now() ? done : busy_until_;
  return done;
}

core::BatchReply Server::execute(const core::Batch& batch, const core::Config& config) {
  if (scan_never_ends && batch.is<core::command::Scan>()) {
    // The node runs the first page once, and repeats that answer. With the least count, it is never given up.
    if (endless_page_.replies.empty()) {
      endless_page_ =
          testing::round_trip(memory_, {.commands = {core::command::Scan{.cursor = "0 4"}}}, config, time()).answer;
    }
    return endless_page_;
  }
  if (const char* const error = refusal_of(batch, defect)) {
    return {.replies = std::vector<core::Reply>(batch.commands.size(), redis::decode_error(error, config.key_prefix))};
  }
  testing::RoundTrip result = testing::round_trip(memory_, batch, config, time());
  if (auto* const health = std::get_if<core::Health>(&result.answer.replies.front())) {
    show_in_health_check(defect, *health);
  }
  for (std::size_t i = 0; timeline_.tracing() && i < batch.commands.size(); ++i) {
    timeline_.note("  n{} runs {}: {}", node_, describe(batch.commands[i]), describe(result.answer.replies[i]));
  }
  for (const auto& [channel, ticket] : result.messages) {
    if (channel == keys::side_key(keys::pace_channel)) {
      std::ranges::for_each(subscribers_, [&](const auto& each) { each.second.second(ticket); });
    } else {
      timeline_.note("  n{} {} ticket {:.18}", node_, ticket.find(' ') == std::string::npos ? "wakes" : "grants",
                     ticket);
      subscribers_.at(channel).second(ticket);
    }
  }
  return std::move(result.answer);
}

void Server::subscribe(const std::string& channel, const void* connection, Listener listener) {
  memory_.channels.insert({channel, keys::side_key(keys::pace_channel)});
  subscribers_[channel] = {connection, std::move(listener)};
}

void Server::unsubscribe(const std::string& channel, const void* connection) {
  const auto found = subscribers_.find(channel);
  if (found != subscribers_.end() && found->second.first == connection) {
    memory_.channels.erase(channel);
    subscribers_.erase(found);
  }
}

}  // namespace redlock::sim
