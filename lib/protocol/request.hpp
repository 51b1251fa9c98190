#pragma once

#include <algorithm>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "base/mostly_empty.hpp"
#include "base/time.hpp"
#include "redlock/events.hpp"

namespace redlock::core {

using Kind = LockKind;

/// The names of one lock, sorted and distinct, without the key prefix. Most locks have one, which needs no vector.
class Names {
 public:
  Names() : names_(std::vector<std::string>()) {}
  Names(std::initializer_list<std::string> names) : Names(std::vector(names)) {}
  explicit Names(std::string name) : names_(std::move(name)) {}
  explicit Names(std::vector<std::string> names) {
    std::ranges::sort(names);
    names.erase(std::ranges::unique(names).begin(), names.end());
    names_ = std::move(names);
  }

  std::size_t size() const { return all().size(); }
  const std::string& front() const { return all().front(); }
  const std::string& at(std::size_t index) const { return all()[index]; }
  auto begin() const { return all().begin(); }
  auto end() const { return all().end(); }

 private:
  std::span<const std::string> all() const {
    const auto* const one = std::get_if<std::string>(&names_);
    return one ? std::span(one, 1) : std::span(*std::get_if<std::vector<std::string>>(&names_));
  }

  std::variant<std::string, std::vector<std::string>> names_;
};

/// How a lease is kept.
struct Terms {
  Millis ttl{30'000};
  Millis stop_margin{3'000};
  Millis max_hold = Millis::max();
  bool auto_renew = true;
  MostlyEmpty<std::string> context{};  ///< The caller's own text, which the lease's events carry.
};

/// What an acquire of any kind asks for, or the lease that a hand-over is to make. It is already checked.
struct Request {
  Kind kind = Kind::exclusive;
  Names names{};
  int permits = 0;
  Millis wait{};
  bool fenced = false;
  Terms terms{};
  int count = 1;  ///< Of permits.
  std::string payload{};
  std::optional<Millis> outage_wait{};
};

}  // namespace redlock::core
