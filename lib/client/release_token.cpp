#include <fmt/core.h>

#include <algorithm>

#include "client/inquiry.hpp"
#include "client/sighting.hpp"
#include "client/validate.hpp"
#include "protocol/explain.hpp"
#include "redis/scripts.hpp"
#include "redlock/inspect.hpp"

namespace redlock {
namespace client {
namespace {

using namespace std::chrono_literals;
using protocol::Config;
using protocol::Millis;
using protocol::Node;

// KEYS: the key. ARGV: the token; the delay. It answers as the release script does.
constexpr const char* shorten_source = R"lua(
if redis.pcall('GET', KEYS[1]) ~= ARGV[1] then
  return 'n'
end
if redis.call('PTTL', KEYS[1]) > tonumber(ARGV[2]) then
  redis.call('PEXPIRE', KEYS[1], ARGV[2])
end
return 'y'
)lua";

Result<void> check_arguments(std::string_view name, std::string_view token, Millis delay) {
  if (token.empty()) {
    return tl::unexpected(Error(Errc::invalid_argument, "the token is empty. Give the one that inspect shows."));
  }
  if (delay < 0ms) {
    return tl::unexpected(Error(Errc::invalid_argument, "the delay is negative. Make it zero or more."));
  }
  return check_name(name);
}

// Looks first, to learn which key has the token. A key without expiry shows none, and so is never touched.
class TokenRelease {
 public:
  using Value = void;

  TokenRelease(const Config& config, std::string_view name, std::string_view token, Millis delay)
      : config_(config),
        name_(name),
        token_(token),
        delay_(delay),
        checked_(check_arguments(name, token, delay)),
        questions_(config.nodes.size(), checked_ ? redis::Commands{look_command(config, name)} : redis::Commands{}) {}

  Questions questions() const { return questions_; }

  std::optional<Result<void>> hear(const Survey& survey) {
    if (checked_ && problems_.empty()) {
      plan(survey);
      return std::nullopt;
    }
    return checked_.and_then([&] { return conclude(survey); });
  }

 private:
  void plan(const Survey& survey) {
    questions_.assign(survey.size(), {});
    for (Node node = 0; node < survey.size(); ++node) {
      const NodeView view = view_of(survey[node]);
      problems_.push_back(view.problem);
      const auto holder = std::ranges::find(view.holders, token_, &Holder::token);
      if (holder == view.holders.end()) {
        continue;
      }
      if (holder->kind == Holder::Kind::shared && delay_ > 0ms) {
        checked_ = tl::unexpected(Error(Errc::invalid_argument, "the token is a reader's. Release it with no delay."));
      } else {
        questions_[node] = {command_for(*holder)};
      }
    }
    if (std::cmp_less(std::ranges::count(problems_, ""), config_.quorum())) {
      checked_ = tl::unexpected(too_few_answers(survey, problems_, config_.quorum()));
    }
    if (!checked_) {
      questions_.assign(survey.size(), {});
    }
  }

  std::vector<std::string> command_for(const Holder& holder) const {
    const bool is_permit = holder.kind == Holder::Kind::permit;
    const std::string pool = is_permit ? config_.pool_of(name_) : "";
    const std::string key = is_permit ? pool + std::to_string(holder.permit) : config_.key_prefix + name_;
    if (delay_ > 0ms) {
      return {"EVAL", shorten_source, "1", key, token_, std::to_string(delay_.count())};
    }
    const std::string source(redis::release_script.source);
    return {"EVAL", source, "1", key, config_.side_prefix(), "0", token_, "1", "", pool, "0"};
  }

  Result<void> conclude(const Survey& survey) {
    bool released = false;
    for (Node node = 0; node < survey.size(); ++node) {
      if (!questions_[node].empty()) {
        problems_[node] = problem_with(survey[node]);
        released = released || (problems_[node].empty() && survey[node].replies.front().text == "y");
      }
    }
    if (std::cmp_less(std::ranges::count(problems_, ""), config_.quorum())) {
      return tl::unexpected(too_few_answers(survey, problems_, config_.quorum()));
    }
    if (!released) {
      return tl::unexpected(Error(Errc::lost, fmt::format("{} is not held with that token, so nothing was released. "
                                                          "Inspect it to see who holds it now.",
                                                          protocol::quoted(name_))));
    }
    return {};
  }

  const Config& config_;
  std::string name_;
  std::string token_;
  Millis delay_;
  Result<void> checked_;
  Questions questions_;
  std::vector<std::string> problems_;  ///< One per node, once they have been looked at.
};

}  // namespace
}  // namespace client

Result<void> release_token(const Client& client, std::string_view name, std::string_view token,
                           std::chrono::milliseconds delay) {
  return client::conduct(client, client::TokenRelease(client::config_of(client), name, token, delay));
}

void async_release_token(const Client& client, std::string_view name, std::string_view token,
                         std::chrono::milliseconds delay, Callback<Result<void>> callback) {
  client::conduct(client, client::TokenRelease(client::config_of(client), name, token, delay), std::move(callback));
}

}  // namespace redlock
