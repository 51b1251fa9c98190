#include "waiting/lines.hpp"

namespace redlock::core {

void Line::let_in_behind_first(std::vector<int> vacant) const {
  const Bid& first = callers.front().wanted();
  const std::size_t count = first.kind == Kind::permit ? first.key_count() : 0;
  // Callers may disagree about the size of a semaphore, and none may be given a permit beyond its own.
  const auto is_alike = [&](const Bid& bid) { return bid.kind == first.kind && bid.permits == first.permits; };
  for (LineMember* next = callers.after(callers.front());
       next != nullptr && is_alike(next->wanted()) && vacant.size() >= count; next = callers.after(*next)) {
    next->on_room({vacant.end() - static_cast<std::ptrdiff_t>(count), vacant.end()});
    vacant.resize(vacant.size() - count);
  }
}

// Readers and writers of one name share a line. A semaphore has one for each count, since a caller that wants fewer
// permits may have to overtake one that wants more. Each name follows its length, so no two lists give the same key.
void Lines::write_key(const Bid& bid) {
  key_ = bid.kind == Kind::permit ? "p" + std::to_string(bid.places->size()) + ":" : "k";
  for (const std::string& name : bid.names) {
    key_.append(std::to_string(name.size())).append(":").append(name);
  }
}

Line& Lines::join(LineMember& caller) {
  write_key(caller.wanted());
  auto& [key, line] = *lines_.try_emplace(key_).first;
  line.key = key;
  line.callers.push_back(caller);
  // The nodes must know that the ticket stands for more callers, or they would wake younger ones for their permits.
  if (++line.size == 2 && caller.wanted().kind == Kind::permit) {
    line.callers.front().on_turn();
  }
  return line;
}

void Lines::leave(LineMember& caller, Line& line) {
  const bool was_first = &line.callers.front() == &caller;
  caller.unlink();
  --line.size;
  if (line.callers.empty()) {
    key_ = line.key;
    lines_.erase(key_);
  } else if (was_first) {
    // The one that leaves may have told the nodes that another caller claims next.
    line.callers.front().on_turn();
  }
}

// Nobody follows a reader's release, since other readers may still hold the lock.
bool Lines::on_release(const Bid& bid) {
  if (lines_.empty() || bid.kind == Kind::shared) {
    return false;
  }
  write_key(bid);
  const auto found = lines_.find(key_);
  return found != lines_.end() && found->second.callers.front().follow_release();
}

}  // namespace redlock::core
