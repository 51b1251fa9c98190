#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "protocol/commands.hpp"

namespace redlock::core {

class Context;

/// What the nodes say of how their clients are set up. Each client that takes locks leaves a note with its health
/// checks, and reads those of the others.
class Notes {
 public:
  static constexpr std::size_t max_notes = 64;

  /// One entry of a client's node list.
  struct Entry {
    std::string run_id{};  ///< Its start. Empty if the client cannot reach the node.
    std::string address{};
  };

  struct Note {
    Millis max_ttl{};
    std::string expiry{};
    std::optional<bool> is_guarded{};  ///< Release 0.2.0 does not say.
    std::vector<Entry> nodes{};
    std::set<std::string> hosts{};
    Instant written{};
    Instant expires{};

    /// Its clients rewrite it far more often than this. The operators' procedures wait for `max_ttl` between steps, so
    /// after that it must raise no alarm.
    bool is_in_use(Instant now) const { return now < written + max_ttl; }
  };

  explicit Notes(Context& context) : context_(context) {}

  /// Adds this client's note to a health check.
  void tell(Check& check) const;

  /// Takes in one node's notes, and announces new disagreements.
  void on_health(const Health& health);

  /// By their text. A note is kept for its whole life, since a node that loses its locks loses its notes too.
  const std::map<std::string, Note>& all() const { return notes_; }

  Millis longest_ttl() const;

  /// Why the two may both hold a lock, and the remedy. Empty if they agree.
  std::string disagreement(const Note& one, const Note& other) const;

  /// That, for a client whose quorum can miss this one's. Empty if the latest health check showed none.
  const std::string& missed_quorum() const { return missed_quorum_; }

  /// This client's, whether or not it leaves one.
  Note own() const;

 private:
  void take_in(const StoredNote& stored);
  void announce();
  bool can_miss_each_other(const Note& one, const Note& other) const;

  Context& context_;
  std::map<std::string, Note> notes_;
  std::set<std::string> announced_;
  std::string missed_quorum_;
};

}  // namespace redlock::core
