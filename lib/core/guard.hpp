#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/messages.hpp"

namespace redlock::core {

class Context;

/// The restart guard. A node votes only once its memory is known to be older than any lease that it could have lost.
/// Its stamp stands for that memory, since a restart, a flush and a promotion each replace the stamp.
class Guard {
 public:
  Guard(Context& context, std::size_t nodes) : context_(context), members_(nodes) {}

  void on_health(Node node, const Health& health);

  /// Works out when each guard ends. One that has ended stays so, until the stamp changes.
  void review();

  /// When `review` may next find something changed.
  Instant next_review() const { return next_review_; }

  Instant end(Node node) const { return members_[node].end; }

  /// Why the node is guarded.
  std::string reason(Node node) const;

  /// Whether a command that was sent at `sent`, and that came back with this stamp, ran on the memory that was vetted.
  bool is_vetted(Node node, Instant sent, std::uint64_t stamp) const;

  /// Guards the node if this is not the stamp that it had. Returns whether it did.
  bool notice_loss(Node node, std::uint64_t stamp);

  /// Whether the node's stamp lacks something that other processes need to know soon.
  bool has_news(Node node) const { return members_[node].has_news; }

  /// Adds what this client knows of the node's stamp to a health check.
  void tell(Node node, Check& check);

 private:
  struct Member {
    Stamp stamp{};  ///< Its id is 0 while the node has none.
    std::string run_id{};
    std::string problem{};          ///< Why it has no stamp.
    bool was_seen_to_lose = false;  ///< This process knows of a loss, so it counts the time since then itself.
    bool is_old = false;            ///< Its stamp has been in use for more than a health check.
    bool is_weighed = false;        ///< Its guard has been set with what a quorum had to say.
    bool has_ended = false;
    bool has_news = false;
    Instant changed_at = Instant::min();

    // Its memory is whole since each of these, by the clients' own clocks, by the stamp's dates, and by its uptime.
    Instant watched_since = never;
    Instant dated_since = never;
    Instant up_since = never;

    Instant end = Instant::min();
  };

  void lose_stamp(Member& member) const;
  void read_clocks(Member& member, const Stamp& stamp, NodeTime time, std::int64_t uptime_seconds) const;
  void weigh(Member& member, bool has_heard_all) const;
  bool doubts_uptime() const;

  Context& context_;
  std::vector<Member> members_;
  Instant next_review_ = never;
};

}  // namespace redlock::core
