#include "client/hooks.hpp"

#include <utility>

#include "protocol/explain.hpp"

namespace redlock::client {

void Hooks::execute(Task task) {
  if (!executor_) {
    shield(task);
    return;
  }
  shield([&] {
    executor_([hooks = shared_from_this(), shared = std::make_shared<Task>(std::move(task))] {
      // Taken out, so that an executor that keeps its work does not keep what the callback captured.
      if (Task once = std::move(*shared)) {
        hooks->shield(once);
      }
    });
  });
}

void Hooks::report(std::string_view what) const noexcept {
  try {
    if (on_log) {
      on_log(LogLevel::error, "a callback, hook or executor threw " + protocol::quoted(what) + ". Catch it there.");
    }
  } catch (...) {  // NOLINT(bugprone-empty-catch): the log itself is broken.
  }
}

}  // namespace redlock::client
