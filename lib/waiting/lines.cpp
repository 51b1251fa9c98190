#include "waiting/lines.hpp"

#include "locks/acquisition.hpp"
#include "protocol/config.hpp"

namespace redlock::core {

// Readers and writers of one name share a line. A semaphore of that name has one for each count, since a caller that
// wants fewer may have to pass. The lengths keep any two lists of names apart.
void write_line_key(const Bid& bid, std::pmr::string& key) {
  key = bid.kind == Kind::permit ? "p" + std::to_string(bid.places->size()) + ":" : "k";
  for (const std::string& name : bid.names) {
    key.append(std::to_string(name.size())).append(":").append(name);
  }
}

Line& Waiters::join(Acquisition& caller, const Bid& bid) {
  write_line_key(bid, key_);
  auto& [key, line] = *lines_.try_emplace(key_).first;
  line.key = key;
  line.callers.push_back(caller);
  return line;
}

Acquisition* Waiters::leave(Acquisition& caller, Line& line) {
  const bool was_first = &line.callers.front() == &caller;
  caller.Listed<InLine>::unlink();
  if (line.callers.empty()) {
    key_ = line.key;
    lines_.erase(key_);
    return nullptr;
  }
  return was_first ? &line.callers.front() : nullptr;
}

// One reader's release need not free anything.
bool Waiters::on_release(const Bid& bid) {
  if (lines_.empty() || bid.kind == Kind::shared) {
    return false;
  }
  write_line_key(bid, key_);
  const auto found = lines_.find(key_);
  return found != lines_.end() && found->second.callers.front().follow_release();
}

std::uint64_t Waiters::listen(Sender& machine) {
  by_number_[++last_number_] = &machine;
  return last_number_;
}

Sender* Waiters::find(std::uint64_t number) const {
  const auto found = by_number_.find(number);
  return found == by_number_.end() ? nullptr : found->second;
}

}  // namespace redlock::core
