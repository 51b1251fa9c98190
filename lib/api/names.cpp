// The names of the public enumerations. Metric labels and JSON output use them, so they never change.

#include <array>

#include "redlock/error.hpp"
#include "redlock/events.hpp"
#include "redlock/expiry.hpp"
#include "redlock/inspect.hpp"
#include "redlock/stats.hpp"

namespace redlock {
namespace {

template <class Enum, std::size_t Size>
const char* name_of(Enum value, const std::array<const char*, Size>& names) {
  const auto index = static_cast<std::size_t>(value);
  return index < Size ? names[index] : "unknown";
}

class Category final : public std::error_category {
 public:
  const char* name() const noexcept override { return "redlock"; }
  std::string message(int code) const override { return to_string(static_cast<Errc>(code)); }
};

}  // namespace

std::error_code make_error_code(Errc code) noexcept {
  static const Category category;
  return {static_cast<int>(code), category};
}

const char* to_string(Errc code) noexcept {
  return name_of(code, std::array{"ok", "busy", "unavailable", "cancelled", "lost", "invalid_argument", "misconfigured",
                                  "overloaded", "closed"});
}

const char* to_string(Expiry expiry) noexcept { return name_of(expiry, std::array{"classic", "confirmed", "watched"}); }

const char* to_string(LossReason reason) noexcept {
  return name_of(reason, std::array{"expired", "taken", "max_hold", "closed"});
}

const char* to_string(LockState state) noexcept {
  return name_of(state, std::array{"free", "held", "partial", "data", "unknown"});
}

const char* to_string(NodeState state) noexcept {
  return name_of(state, std::array{"connecting", "voting", "guarded", "behind", "down", "misconfigured"});
}

}  // namespace redlock
