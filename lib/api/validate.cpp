#include "api/validate.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <climits>
#include <utility>

#include "base/text.hpp"
#include "protocol/bid.hpp"

namespace redlock::detail {
namespace {

using namespace std::chrono_literals;
using core::Config;
using core::Kind;
using core::Millis;
using core::Request;

constexpr std::size_t max_name_bytes = 4096;
constexpr std::size_t max_names = 1000;
constexpr int max_permits = 1000;
constexpr std::size_t max_text_bytes = 1024;  ///< For a payload or a context.
constexpr Millis longest_setting = 24h;

template <class... Args>
tl::unexpected<Error> invalid(fmt::format_string<Args...> format, Args&&... args) {
  return tl::unexpected(Error(Errc::invalid_argument, fmt::format(format, std::forward<Args>(args)...)));
}

std::string this_process() {
  std::array<char, HOST_NAME_MAX + 1> host{};
  gethostname(host.data(), host.size() - 1);
  // A colon parts the fields of a token, and white space those of a record.
  std::ranges::replace_if(host, [](unsigned char c) { return c == ':' || std::isspace(c) != 0; }, '_');
  return fmt::format("{}:{}", host.data(), getpid());
}

Result<void> check_names(const core::Names& names) {
  if (names.size() == 0 || names.size() > max_names) {
    return invalid("there are {} names. Give from 1 to {}.", names.size(), max_names);
  }
  for (const std::string& name : names) {
    if (auto checked = check_name(name); !checked) {
      return checked;
    }
  }
  return {};
}

Result<void> complete_terms(core::Terms& terms, const LockOptions& options, const Config& config) {
  terms.ttl = options.ttl.value_or(std::min<Millis>(30s, config.max_ttl));
  terms.stop_margin = options.stop_margin.value_or(terms.ttl / 10);
  terms.max_hold = options.max_hold.value_or(forever);
  terms.auto_renew = options.auto_renew;
  if (auto checked = check_ttl(terms.ttl, config); !checked) {
    return checked;
  }
  const Millis validity = std::chrono::ceil<Millis>(config.validity(terms.ttl));
  if (terms.stop_margin < 0ms || terms.stop_margin >= validity) {
    return invalid("stop_margin is {} ms. Make it zero or more, and less than the {} ms of validity that ttl leaves.",
                   terms.stop_margin.count(), validity.count());
  }
  if (terms.max_hold <= 0ms) {
    return invalid("max_hold is {} ms. Make it positive, or leave it unset for no limit.", terms.max_hold.count());
  }
  return {};
}

}  // namespace

Result<Config> make_config(const Options& options, std::vector<std::string> nodes) {
  Config config{.nodes = std::move(nodes),
                .key_prefix = options.key_prefix,
                .owner = this_process(),
                .node_timeout = options.node_timeout,
                .drift_factor = options.drift_factor,
                .max_ttl = options.max_ttl,
                .expiry = options.expiry,
                .restart_guard = options.restart_guard,
                .allow_eviction = options.allow_eviction,
                .wants_events = options.on_event != nullptr,
                .wants_log = options.on_log != nullptr};
  if (config.key_prefix.size() > max_name_bytes) {
    return invalid("key_prefix has {} bytes. Use at most {}.", config.key_prefix.size(), max_name_bytes);
  }
  if (config.node_timeout <= 0ms || config.node_timeout > longest_setting) {
    return invalid("node_timeout is {} ms. Make it from 1 ms to 24 hours.", config.node_timeout.count());
  }
  if (const bool in_range = config.drift_factor >= 0 && config.drift_factor <= 0.5; !in_range) {
    return invalid("drift_factor is {}. Make it from 0 to 0.5; 0.01 is usual.", config.drift_factor);
  }
  if (config.max_ttl <= 0ms || config.max_ttl > longest_setting || config.validity(config.max_ttl) <= 0ms) {
    return invalid("max_ttl is {} ms. Make it longer than clock drift takes, and at most 24 hours.",
                   config.max_ttl.count());
  }
  if (config.expiry < Expiry::classic || config.expiry > Expiry::watched) {
    return invalid("expiry is {}. Make it Expiry::classic, confirmed or watched.", static_cast<int>(config.expiry));
  }
  if (options.tls.cert_file.empty() && !options.tls.key_file.empty()) {
    return invalid("tls.key_file is set without tls.cert_file. Give the certificate too.");
  }
  return config;
}

Result<void> complete_request(Request& request, const LockOptions& options, const Config& config) {
  request.wait = options.wait;
  request.fenced = options.fenced;
  request.terms.context = options.context.substr(0, max_text_bytes);
  if (auto checked = check_names(request.names); !checked) {
    return checked;
  }
  if (request.kind == Kind::permit && (request.permits < 1 || request.permits > max_permits)) {
    return invalid("permits is {}. Make it from 1 to {}.", request.permits, max_permits);
  }
  if (request.kind == Kind::permit && (request.count < 1 || request.count > request.permits)) {
    return invalid("count is {}, and the semaphore has {} permits. Make it from 1 to {}.", request.count,
                   request.permits, request.permits);
  }
  if (request.fenced && request.kind != Kind::exclusive) {
    return invalid("fenced is set, but {} has several holders and so no fence. Unset it, or use acquire.",
                   request.kind == Kind::shared ? "a shared lock" : "a semaphore");
  }
  if (request.wait < 0ms) {
    return invalid("wait is {} ms. Make it zero for one try, positive, or redlock::forever.", request.wait.count());
  }
  if (options.outage_wait.value_or(0ms) < 0ms) {
    return invalid("outage_wait is negative. Make it zero or more, or leave it unset to wait out an outage.");
  }
  for (const auto& [what, text] : {std::pair{"payload", &options.payload}, {"context", &options.context}}) {
    if (text->size() > max_text_bytes) {
      return invalid("the {} has {} bytes. Give at most {}, such as the id of something that is stored elsewhere.",
                     what, text->size(), max_text_bytes);
    }
  }
  request.outage_wait = options.outage_wait;
  request.payload = options.payload;
  return complete_terms(request.terms, options, config);
}

Result<void> complete_partition_request(Request& request, LockOptions options, const Config& config) {
  options.wait = options.wait == 0ms ? forever : options.wait;
  options.auto_renew = true;
  options.fenced = false;
  Result<void> checked = check_partitions(request.names.front(), request.permits).and_then([&] {
    return complete_request(request, options, config);
  });
  request.fenced = true;
  return checked;
}

Result<void> check_name(std::string_view name) {
  if (name.empty()) {
    return invalid("the name is empty. Give from 1 to {} bytes.", max_name_bytes);
  }
  if (name.size() > max_name_bytes) {
    return invalid("the name has {} bytes. Give at most {}, or lock its hash.", name.size(), max_name_bytes);
  }
  if (name.starts_with(keys::side)) {
    return invalid("the name {} starts with {}, which is reserved. Choose another.", core::quoted(name), keys::side);
  }
  return {};
}

Result<void> check_ttl(Millis ttl, const Config& config) {
  if (ttl <= 0ms) {
    return invalid("ttl is {} ms. Make it positive.", ttl.count());
  }
  if (ttl > config.max_ttl) {
    return invalid(
        "ttl is {} ms, above the max_ttl of {} ms. Lower it: a lease is renewed for as long as it is needed.",
        ttl.count(), config.max_ttl.count());
  }
  if (config.validity(ttl) <= 0ms) {
    return invalid("ttl is {} ms, which leaves no validity after clock drift. Make it longer.", ttl.count());
  }
  return {};
}

Result<void> check_timeout(Millis timeout) {
  return timeout < 0ms ? invalid("timeout is negative. Make it zero or more, or redlock::forever.") : Result<void>();
}

Result<void> check_watch(std::string_view name, int permits) {
  return permits < 0 || permits > max_permits ? invalid("permits is {}. Make it from 0 to {}.", permits, max_permits)
                                              : check_name(name);
}

// The partitions are the permits of a semaphore, and the name needs room for the endings of the workers' two locks.
Result<void> check_partitions(std::string_view name, int count) {
  if (count < 1 || count > max_permits) {
    return invalid("count is {}. Make it from 1 to {}.", count, max_permits);
  }
  if (constexpr std::size_t longest = 4000; name.size() > longest) {
    return invalid("the name has {} bytes. Give partitions a name of at most {}.", name.size(), longest);
  }
  return check_name(name);
}

Result<void> check_fence(std::int64_t fence) {
  if (fence <= 0 || !core::leaves_room(fence)) {
    return invalid(
        "the fence is {}, but fences are positive and below 2^53 - 2^50. Give the largest that a resource has "
        "recorded.",
        fence);
  }
  return {};
}

Result<void> check_token_release(std::string_view name, std::string_view token, Millis delay) {
  if (token.empty()) {
    return invalid("the token is empty. Give the one that inspect shows.");
  }
  return delay < 0ms ? invalid("the delay is negative. Make it zero or more.") : check_name(name);
}

}  // namespace redlock::detail
