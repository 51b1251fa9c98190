#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/journal.hpp"
#include "group/roster.hpp"
#include "protocol/commands.hpp"

namespace redlock::core {

/// Finds clients whose settings could let two of them hold one lock. Each client that takes locks leaves a *note* of
/// its settings with its health checks, and reads the notes of the others.
class SettingsNotes {
 public:
  static constexpr std::size_t max_notes = 64;

  /// One entry of a client's node list.
  struct Entry {
    std::string run_id{};  ///< Only its first digits. Empty if the client cannot reach the node.
    std::string address{};
  };

  struct Note {
    Millis max_ttl{};
    std::string expiry{};
    std::optional<bool> is_guarded{};  ///< The notes of release 0.2.0 do not say.
    std::vector<Entry> nodes{};
    std::set<std::string> hosts{};
    Instant written{};
    Instant expires{};

    /// Running clients rewrite a note every few seconds. An operator who changes the settings waits for `max_ttl`
    /// between steps, so a note that is older than that must raise no alarm.
    bool is_in_use(Instant now) const { return now < written + max_ttl; }
  };

  SettingsNotes(const Config& config, const Clock& clock, const Roster& roster, Journal& journal)
      : config_(config), clock_(clock), roster_(roster), journal_(journal) {}

  /// Called before each attempt. Returns whether it is the client's first.
  bool on_attempt();
  void on_granted() { role_ = Role::holder; }

  /// Adds this client's note to a health check, if it leaves one.
  void tell(command::CheckHealth& check) const;

  /// Takes in one node's notes, and announces new disagreements.
  void on_health(const Health& health);

  /// Why this client may take no lock, or empty. It is refused if its quorum can miss another client's, unless it has
  /// been granted a lock before. A refused client leaves no note, so a newcomer's mistake stops only the newcomer.
  std::string_view refusal() const { return role_ == Role::holder ? std::string_view() : missed_quorum_; }

  /// By their text. A note is kept for its whole life, since a node that loses its locks loses its notes too.
  const std::map<std::string, Note>& all() const { return notes_; }

  /// This client's, whether or not it leaves one.
  Note own() const;

  Millis longest_ttl() const;
  std::size_t disagreements() const { return announced_.size(); }

  /// Why the two may both hold a lock, and the remedy. Empty if they agree.
  std::string disagreement(const Note& one, const Note& other) const;

 private:
  /// What the client has done so far. An observer leaves no note, so an operator's command raises no alarm.
  enum class Role { observer, bidder, holder };

  void take_in(const StoredNote& stored);
  void announce();
  bool can_miss_each_other(const Note& one, const Note& other) const;

  const Config& config_;
  const Clock& clock_;
  const Roster& roster_;
  Journal& journal_;
  Role role_ = Role::observer;
  std::map<std::string, Note> notes_;
  std::set<std::string> announced_;  ///< The texts of the notes that disagree with this client.
  std::string missed_quorum_;        ///< The `disagreement` with a client whose quorum can miss this one's.
};

}  // namespace redlock::core
