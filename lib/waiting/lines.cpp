#include "waiting/lines.hpp"

namespace redlock::core {

// Readers and writers of one name share a line. A semaphore has one for each count, since a caller that wants fewer
// permits may have to overtake one that wants more. Each name follows its length, so no two lists give the same key.
void write_line_key(const Bid& bid, std::pmr::string& key) {
  key = bid.kind == Kind::permit ? "p" + std::to_string(bid.places->size()) + ":" : "k";
  for (const std::string& name : bid.names) {
    key.append(std::to_string(name.size())).append(":").append(name);
  }
}

Line& Lines::join(LineMember& caller, const Bid& bid) {
  write_line_key(bid, key_);
  auto& [key, line] = *lines_.try_emplace(key_).first;
  line.key = key;
  line.callers.push_back(caller);
  return line;
}

void Lines::leave(LineMember& caller, Line& line) {
  const bool was_first = &line.callers.front() == &caller;
  caller.unlink();
  if (line.callers.empty()) {
    key_ = line.key;
    lines_.erase(key_);
  } else if (was_first) {
    line.callers.front().on_first_in_line();
  }
}

// Nobody follows a reader's release, since other readers may still hold the lock.
bool Lines::on_release(const Bid& bid) {
  if (lines_.empty() || bid.kind == Kind::shared) {
    return false;
  }
  write_line_key(bid, key_);
  const auto found = lines_.find(key_);
  return found != lines_.end() && found->second.callers.front().follow_release();
}

}  // namespace redlock::core
