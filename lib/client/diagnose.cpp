#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <span>

#include "client/inquiry.hpp"
#include "redis/info.hpp"
#include "redis/resp.hpp"
#include "redis/scripts.hpp"
#include "redlock/inspect.hpp"

namespace redlock {
namespace client {
namespace {

using namespace std::chrono_literals;
using protocol::Config;
using protocol::Node;
using std::chrono::microseconds;
using Severity = Finding::Severity;

double seconds(protocol::Duration span) { return std::chrono::duration<double>(span).count(); }

bool is_error(const redis::Value& reply) { return reply.type == redis::Value::Type::error; }

// Every command that a lock needs, in a form that changes nothing, since the key does not exist.
redis::Commands lock_probes(const Config& config) {
  const std::string key = config.side_prefix() + "probe";
  return {{"SET", key, "", "XX"},
          {"GET", key},
          {"MGET", key},
          {"DEL", key},
          {"EXISTS", key},
          {"PTTL", key},
          {"PEXPIRE", key, "1"},
          {"PEXPIREAT", key, "1"},
          {"ZADD", key, "XX", "0", ""},
          {"ZCARD", key},
          {"ZMSCORE", key, ""},
          {"ZRANGE", key, "0", "0"},
          {"ZREM", key, ""},
          {"ZREMRANGEBYRANK", key, "0", "0"},
          {"ZREMRANGEBYSCORE", key, "0", "0"},
          {"EVALSHA", std::string(redis::renew_script.sha1), "0", config.side_prefix()}};
}

// The places of the replies that come before those to the lock probes.
enum Probe : std::size_t { info_probe, fsync_probe, publish_probe, subscribe_probe, scan_probe, first_lock_probe };

redis::Commands probes(const Config& config) {
  const std::string channel = config.side_prefix() + "wake:probe";
  // CONFIG is not in the least ACL, so it is asked only when the answer matters.
  redis::Commands commands{
      {"INFO"},
      config.restart_guard ? std::vector<std::string>{"TIME"}
                           : std::vector<std::string>{"CONFIG", "GET", "appendfsync"},
      {"PUBLISH", channel, ""},
      {"EVAL", "return not redis.acl_check_cmd or redis.acl_check_cmd('SUBSCRIBE', ARGV[1])", "0", channel},
      {"SCAN", "0", "MATCH", channel, "COUNT", "1"}};
  std::ranges::move(lock_probes(config), std::back_inserter(commands));
  return commands;
}

std::optional<microseconds> clock_offset(const SurveyAnswer& answer) {
  const std::vector<redis::Value>& fields = answer.replies.front().elements;
  if (fields.size() != 2) {
    return std::nullopt;
  }
  const auto number = [](const std::string& text) {
    std::int64_t value = 0;
    std::from_chars(text.data(), text.data() + text.size(), value);
    return std::clamp<std::int64_t>(value, 0, 8'000'000'000);
  };
  const microseconds theirs = std::chrono::seconds(number(fields[0].text)) + microseconds(number(fields[1].text));
  return theirs - std::chrono::floor<microseconds>(answer.answered_at.time_since_epoch()) + (answer.round_trip / 2);
}

/// The checks of one node.
class Examination {
 public:
  Examination(const Config& config, NodeDiagnosis& node) : config_(config), node_(node) {}

  void check_state(const SurveyAnswer& answer) {
    const NodeStatus& status = answer.status;
    node_.usable = status.state == NodeState::voting && !answer.replies.empty();
    if (status.state == NodeState::misconfigured) {
      find(Severity::misconfigured, "{}", status.reason);
    } else if (answer.replies.empty()) {
      find(Severity::warning, "{}. Check the server, its address and the network", problem_with(answer));
    } else if (status.state == NodeState::guarded) {
      find(Severity::warning, "{}: wait {:.1f} s before you restart another node", status.reason,
           seconds(status.guard_left));
    } else if (!status.reason.empty()) {
      find(Severity::warning, "{}", status.reason);
    }
    if (node_.latency && *node_.latency > config_.node_timeout / 5) {
      find(Severity::warning, "it took {:.3f} s to answer: look for load or slow commands, or raise node_timeout",
           seconds(*node_.latency));
    }
  }

  void check_settings(const redis::Value& info, const redis::Value& fsync) {
    if (is_error(info)) {
      find(Severity::warning, "it refuses INFO, so its role, eviction and persistence are unchecked: add +info");
      return;
    }
    const std::string policy = redis::printable(redis::info_field(info.text, "maxmemory_policy"));
    const bool has_log = redis::info_field(info.text, "aof_enabled") == "1";
    const bool syncs = has_log && fsync.elements.size() == 2 && fsync.elements[1].text == "always";
    node_.role = redis::printable(redis::info_field(info.text, "role"));
    node_.eviction = redis::info_field(info.text, "maxmemory") == "0" ? "noeviction" : policy;
    node_.persistence = std::string(has_log ? "aof" : "no-aof") + (syncs ? "-always" : "");
    if (config_.allow_eviction && node_.eviction != "noeviction") {
      find(Severity::unsafe, "it may evict a lock that is held (maxmemory-policy {}): set the policy to noeviction",
           policy);
    }
    if (!config_.restart_guard && has_log && is_error(fsync)) {
      find(Severity::warning, "the restart guard is off, and it refuses CONFIG GET: check that appendfsync is always");
    } else if (!config_.restart_guard && !syncs) {
      find(Severity::unsafe,
           "the restart guard is off, and a restart makes it forget locks: turn the guard on, or set appendonly yes "
           "and appendfsync always");
    }
  }

  void check_rights(std::span<const redis::Value> replies) {
    std::string denied;
    const redis::Commands commands = lock_probes(config_);
    for (std::size_t at = 0; at < commands.size(); ++at) {
      if (replies[first_lock_probe + at].text.starts_with("NOPERM")) {
        denied += " +" + commands[at].front();
      }
    }
    if (const redis::Value& write = replies[first_lock_probe]; !denied.empty()) {
      node_.usable = false;
      find(Severity::misconfigured, "its ACL denies what locks need: allow{} on the keys ~{}*", denied,
           redis::printable(config_.key_prefix));
    } else if (is_error(write) && node_.status.state != NodeState::misconfigured) {
      node_.usable = false;
      find(Severity::misconfigured, "it refuses writes ({}): give it memory or disk, or change that setting",
           redis::printable(write.text));
    }
    if (is_error(replies[publish_probe]) || replies[subscribe_probe].type == redis::Value::Type::nil) {
      find(Severity::warning,
           "waiters get no notices from it, and fall back on polling: allow +publish +subscribe &{}wake:*",
           redis::printable(config_.side_prefix()));
    }
    if (is_error(replies[subscribe_probe]) || is_error(replies[scan_probe])) {
      find(Severity::warning, "this user cannot inspect, list or release by token: allow +eval +scan");
    }
  }

  // `gap` is to the clocks of the others.
  void check_clock(microseconds gap) {
    // Two clocks that are each a quarter of max_ttl from the median may be half of it apart, which fences rely on.
    const microseconds certain = std::chrono::abs(gap) - node_.latency.value_or(0us);
    const bool unsafe = certain > config_.max_ttl / 4;
    if (unsafe || certain > 1s) {
      find(unsafe ? Severity::unsafe : Severity::warning,
           "its clock is {:+.3f} s from the other nodes'{}: stop it, correct the clock, start it, and have NTP slew it "
           "from then on",
           seconds(gap), unsafe ? ", so a fence could go backwards after a restart" : "");
    }
  }

 private:
  template <class... Args>
  void find(Severity severity, fmt::format_string<Args...> format, Args&&... args) {
    node_.findings.push_back({.severity = severity, .message = fmt::format(format, std::forward<Args>(args)...)});
  }

  const Config& config_;
  NodeDiagnosis& node_;
};

// The clocks are read by themselves first, so that no other command adds to the latency.
class Checkup {
 public:
  using Value = Diagnosis;

  explicit Checkup(const Config& config)
      : config_(config), questions_(config.nodes.size(), redis::Commands{{"TIME"}}) {}

  Questions questions() const { return questions_; }

  std::optional<Result<Value>> hear(const Survey& survey) {
    if (nodes_.empty()) {
      hear_clocks(survey);
      return std::nullopt;
    }
    for (Node node = 0; node < survey.size(); ++node) {
      nodes_[node].status = survey[node].status;
      Examination examination(config_, nodes_[node]);
      examination.check_state(survey[node]);
      if (const std::vector<redis::Value>& replies = survey[node].replies; !replies.empty()) {
        examination.check_settings(replies[info_probe], replies[fsync_probe]);
        examination.check_rights(replies);
      }
      if (const std::optional<microseconds> offset = nodes_[node].clock_offset) {
        examination.check_clock(*offset - median_offset_);
      }
    }
    const auto usable = static_cast<std::size_t>(std::ranges::count_if(nodes_, &NodeDiagnosis::usable));
    return Diagnosis{.quorum = config_.quorum(), .usable = usable, .nodes = std::move(nodes_)};
  }

 private:
  void hear_clocks(const Survey& survey) {
    std::vector<microseconds> offsets;
    for (Node node = 0; node < survey.size(); ++node) {
      NodeDiagnosis& diagnosis = nodes_.emplace_back();
      questions_[node].clear();
      if (survey[node].replies.empty()) {
        continue;
      }
      questions_[node] = probes(config_);
      diagnosis.latency = survey[node].round_trip;
      diagnosis.clock_offset = clock_offset(survey[node]);
      if (diagnosis.clock_offset) {
        offsets.push_back(*diagnosis.clock_offset);
      }
    }
    std::ranges::sort(offsets);
    median_offset_ = offsets.empty() ? 0us : offsets[offsets.size() / 2];
  }

  const Config& config_;
  Questions questions_;
  std::vector<NodeDiagnosis> nodes_;
  microseconds median_offset_{};
};

}  // namespace
}  // namespace client

Result<Diagnosis> diagnose(const Client& client) {
  return client::conduct(client, client::Checkup(client::config_of(client)));
}

void async_diagnose(const Client& client, Callback<Result<Diagnosis>> callback) {
  client::conduct(client, client::Checkup(client::config_of(client)), std::move(callback));
}

}  // namespace redlock
