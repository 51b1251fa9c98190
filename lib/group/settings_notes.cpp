#include "group/settings_notes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "base/rare_branch.hpp"
#include "base/text.hpp"

namespace redlock::core {
namespace {

constexpr int format_version = 3;
constexpr int first_version_with_notes = 2;
constexpr std::size_t run_id_bytes = 12;
constexpr std::size_t max_hosts = 8;
constexpr Millis longest_life = std::chrono::hours(25);

std::string as_field(std::string_view text) {
  std::string field = printable(text);
  std::ranges::replace_if(field, [](char c) { return c == ' ' || c == ',' || c == '='; }, '_');
  return field;
}

// "<format version> <max_ttl> <life> <expiry> <run_id>=<address>,... <guarded or unguarded>".
// A later version may add fields.
std::string text_of(const SettingsNotes::Note& note, Millis life) {
  std::string text = fmt::format("{} {} {} {} ", format_version, note.max_ttl.count(), life.count(), note.expiry);
  for (const auto& [run_id, address] : note.nodes) {
    text.append(run_id).append("=").append(address).append(",");
  }
  text.back() = ' ';
  return text.append(note.is_guarded == true ? "guarded" : "unguarded");
}

std::optional<SettingsNotes::Note> parse(const StoredNote& stored, Instant now) {
  std::string_view text = stored.text;
  const std::int64_t version = take_number(text, ' ');
  const Millis max_ttl(take_number(text, ' '));
  const Millis life(take_number(text, ' '));
  // A note with more than its life left was written before the node's clock stepped back, and may be of any age.
  if (version < first_version_with_notes || max_ttl <= Millis::zero() || life < max_ttl || life > longest_life ||
      stored.time_left < Millis::zero() || stored.time_left > life) {
    return std::nullopt;
  }
  SettingsNotes::Note note{.max_ttl = max_ttl,
                           .expiry = printable(take_field(text, ' ')),
                           .written = now - (life - stored.time_left),
                           .expires = now + stored.time_left};
  for (std::string_view list = take_field(text, ' '); !list.empty() && note.nodes.size() < max_nodes;) {
    std::string_view entry = take_field(list, ',');
    const std::string_view run_id = take_field(entry, '=');
    note.nodes.push_back({printable(run_id), printable(entry)});
  }
  if (const std::string_view guard = take_field(text, ' '); !guard.empty()) {
    note.is_guarded = guard == "guarded";
  }
  return note;
}

std::string names_of(const SettingsNotes::Note& note) {
  return note.hosts.empty() ? "this client" : fmt::format("clients on {}", fmt::join(note.hosts, ", "));
}

std::string addresses_of(const SettingsNotes::Note& note) {
  std::string text;
  for (const SettingsNotes::Entry& entry : note.nodes) {
    text.append(text.empty() ? "" : ",").append(entry.address);
  }
  return text;
}

// For how long after a health check a note may give that node's run_id. A node that has missed the next check may have
// restarted behind a silent connection, and then has another.
Duration life_of_run_id(const Config& config) {
  return config.check_interval() + std::max<Duration>(config.check_interval() / 2, Millis(200));
}

// How old the run_ids in a note can have been when it was written. Release 0.2.0 kept one until it gave up the
// connection.
Duration age_of_run_ids(const SettingsNotes::Note& note, const Config& config) {
  return note.is_guarded.has_value() ? life_of_run_id(config) : config.silence_limit() + (3 * config.check_interval());
}

}  // namespace

SettingsNotes::Note SettingsNotes::own() const {
  Note note{.max_ttl = config_.max_ttl,
            .expiry = to_string(config_.expiry),
            .is_guarded = config_.restart_guard,
            .written = clock_.now()};
  for (const Node node : config_.quorum().all_nodes()) {
    const bool is_recent = clock_.now() - roster_.heard_at(node) <= life_of_run_id(config_);
    const ServerInfo* const info = is_recent ? roster_.info(node) : nullptr;
    note.nodes.push_back({info ? as_field(info->run_id).substr(0, run_id_bytes) : "", as_field(config_.nodes[node])});
  }
  return note;
}

bool SettingsNotes::on_attempt() {
  const bool is_first = role_ == Role::observer;
  role_ = is_first ? Role::bidder : role_;
  return is_first;
}

void SettingsNotes::tell(command::CheckHealth& check) const {
  if (role_ == Role::observer || !refusal().empty()) {
    return;
  }
  // The note outlasts every lease that is taken before the next check, even if that check is missed.
  check.note_life = config_.max_ttl + std::chrono::ceil<Millis>(3 * config_.check_interval());
  check.note = text_of(own(), check.note_life);
  check.host = config_.owner.substr(0, config_.owner.find(':'));
}

void SettingsNotes::on_health(const Health& health) {
  std::erase_if(notes_, [this](const auto& entry) { return entry.second.expires < clock_.now(); });
  for (const StoredNote& stored : health.notes) {
    take_in(stored);
  }
  announce();
}

void SettingsNotes::take_in(const StoredNote& stored) {
  std::optional<Note> note = parse(stored, clock_.now());
  if (!note) {
    return;
  }
  Note& kept = notes_.try_emplace(stored.text, *note).first->second;
  kept.written = std::max(kept.written, note->written);
  kept.expires = std::max(kept.expires, note->expires);
  if (note->expires == kept.expires) {
    kept.hosts.clear();
  }
  for (const std::string& host : stored.hosts) {
    if (kept.hosts.size() < max_hosts) {
      kept.hosts.insert(printable(host));
    }
  }
  if (REDLOCK_RARE(notes_.size() > max_notes)) {
    notes_.erase(std::ranges::min_element(notes_, {}, [](const auto& entry) { return entry.second.expires; }));
  }
}

void SettingsNotes::announce() {
  std::set<std::string> disagreeing;
  const Note mine = notes_.empty() ? Note{} : own();
  missed_quorum_.clear();
  for (const auto& [text, note] : notes_) {
    if (const std::string reason = disagreement(mine, note); !reason.empty()) {
      disagreeing.insert(text);
      if (can_miss_each_other(mine, note)) {
        missed_quorum_ = reason;
      }
      if (!announced_.contains(text)) {
        if (Event* const event = journal_.add_event(Event::Kind::disagreement, clock_.now())) {
          event->name = fmt::format("{}", fmt::join(note.hosts, ","));
          event->error = Error(Errc::misconfigured, reason + ".");
        }
        journal_.log(LogLevel::error, reason);
      }
    }
  }
  if (REDLOCK_RARE(!announced_.empty() && disagreeing.empty())) {
    journal_.log(LogLevel::info, "the clients of these nodes agree again");
  }
  announced_ = std::move(disagreeing);
}

Millis SettingsNotes::longest_ttl() const {
  Millis longest{};
  for (const auto& [text, note] : notes_) {
    longest = std::max(longest, note.max_ttl);
  }
  return longest;
}

std::string SettingsNotes::disagreement(const Note& one, const Note& other) const {
  if (!one.is_in_use(clock_.now()) || !other.is_in_use(clock_.now())) {
    return "";
  }
  std::vector<std::string> causes;
  if (can_miss_each_other(one, other)) {
    causes.push_back(
        fmt::format("their quorums can miss each other ({} against {})", addresses_of(one), addresses_of(other)));
  }
  // Only `classic` is at odds with the other modes. `confirmed` and `watched` differ only in whether a call stays.
  if (const std::string_view classic = to_string(Expiry::classic);
      (one.expiry == classic) != (other.expiry == classic)) {
    causes.push_back(fmt::format("their expiry differs ({} against {})", one.expiry, other.expiry));
  }
  if (one.is_guarded && other.is_guarded && one.is_guarded != other.is_guarded) {
    causes.push_back(fmt::format("the restart guard is off for {}", names_of(*one.is_guarded ? other : one)));
  }
  if (REDLOCK_RARE(one.max_ttl != other.max_ttl)) {
    causes.push_back(
        fmt::format("their max_ttl differs ({} ms against {} ms)", one.max_ttl.count(), other.max_ttl.count()));
  }
  if (causes.empty()) {
    return "";
  }
  return fmt::format(
      "{} and {} could both hold a lock, because {}: give them the same settings, or different key prefixes if they "
      "share no lock",
      names_of(one), names_of(other), fmt::join(causes, ", and "));
}

// Two quorums can miss each other if the nodes that both clients list can be divided between them. A node whose
// identity is uncertain counts as listed by both, so that an outage or a restart raises no alarm.
bool SettingsNotes::can_miss_each_other(const Note& one, const Note& other) const {
  const auto is_listed = [](const Entry& entry, const Note& note) {
    return std::ranges::any_of(note.nodes, [&](const Entry& listed) {
      return listed.address == entry.address || (!entry.run_id.empty() && listed.run_id == entry.run_id);
    });
  };
  const auto count_unsure = [&](const Note& note, const Note& against) {
    const Instant known_at = against.written - age_of_run_ids(against, config_);
    return std::ranges::count_if(note.nodes, [&](const Entry& entry) {
      return !is_listed(entry, against) &&
             (entry.run_id.empty() || roster_.may_have_started_after(entry.run_id, known_at));
    });
  };
  const auto listed_by_both =
      std::ranges::count_if(one.nodes, [&](const Entry& entry) { return is_listed(entry, other); });
  const auto shared = std::min({listed_by_both + count_unsure(one, other) + count_unsure(other, one),
                                std::ssize(one.nodes), std::ssize(other.nodes)});
  const auto shared_needed = [&](const Note& note) {
    const auto quorum = static_cast<std::ptrdiff_t>(Quorum(note.nodes.size()).size());
    return std::max<std::ptrdiff_t>(quorum - (std::ssize(note.nodes) - shared), 0);
  };
  return shared_needed(one) + shared_needed(other) <= shared;
}

}  // namespace redlock::core
