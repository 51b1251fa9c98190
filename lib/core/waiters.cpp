#include "core/waiters.hpp"

#include "core/acquisition.hpp"
#include "core/config.hpp"

namespace redlock::core {

std::pair<Line*, std::uint64_t> Waiters::join(Acquisition& caller, const Bid& bid) {
  // Readers and writers of one name share a line, and a semaphore of that name has another. The lengths keep any two
  // lists of names apart.
  key_ = bid.kind == Kind::permit ? "p" : "k";
  for (const std::string& name : bid.names) {
    key_.append(std::to_string(name.size())).append(":").append(name);
  }
  auto& [key, line] = *lines_.try_emplace(key_).first;
  line.key = key;
  line.callers.push_back(caller);
  by_number_[++last_number_] = &caller;
  return {&line, last_number_};
}

Acquisition* Waiters::leave(Acquisition& caller, Line& line, std::uint64_t number) {
  const bool was_first = &line.callers.front() == &caller;
  caller.Listed<InLine>::unlink();
  by_number_.erase(number);
  if (line.callers.empty()) {
    key_ = line.key;
    lines_.erase(key_);
    return nullptr;
  }
  return was_first ? &line.callers.front() : nullptr;
}

Acquisition* Waiters::find(std::uint64_t number) const {
  const auto found = by_number_.find(number);
  return found == by_number_.end() ? nullptr : found->second;
}

}  // namespace redlock::core
