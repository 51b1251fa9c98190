#include "redis/errors.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <string>

#include "protocol/keys.hpp"

namespace redlock::redis {
namespace {

using core::Trouble;

/// An error shows a trouble if it starts with `start`, and has `part` somewhere.
struct Sign {
  std::string_view start;
  std::string_view part;
  Trouble trouble;
};

// The first match counts. Signs match an error's fixed start where it has one, since the rest can quote a user's name.
constexpr auto signs = std::to_array<Sign>({
    {"NOPERM", "to run the '", Trouble::denies_command},
    {"NOPERM", "' key", Trouble::denies_keys},
    {"NOPERM", "channel", Trouble::denies_channel},
    {"NOPERM", "key", Trouble::denies_keys},
    {"NOPERM", "", Trouble::denies_a_script_command},
    {"ACL failure in script", "to run the '", Trouble::denies_command},
    {"ACL failure in script", "key", Trouble::denies_keys},
    {"ACL failure in script", "", Trouble::denies_a_script_command},
    {"The user executing the script", "keys", Trouble::denies_keys},
    {"The user executing the script", "", Trouble::denies_a_script_command},
    {"unknown command", "", Trouble::lacks_command},
    {"unknown subcommand", "", Trouble::lacks_command},
    {"unsupported command", "", Trouble::lacks_command},
    {"Unknown", "command called from", Trouble::lacks_command},
    {"NOAUTH", "", Trouble::needs_password},
    {"Protocol error: unauthenticated", "", Trouble::needs_password},
    {"WRONGPASS", "", Trouble::wrong_password},
    {"invalid password", "", Trouble::wrong_password},
    {"invalid username", "", Trouble::wrong_password},
    {"AUTH <password> called without", "", Trouble::takes_no_password},
    {"Client sent AUTH, but no password", "", Trouble::takes_no_password},
    {"wrong number of arguments for 'auth'", "", Trouble::takes_no_user},
    {"DENIED", "", Trouble::protected_mode},
    {"DB index is out of range", "", Trouble::no_such_database},
    {"SELECT is not allowed in cluster mode", "", Trouble::cluster},
    {"MOVED ", "", Trouble::cluster},
    {"ASK ", "", Trouble::cluster},
    {"CROSSSLOT", "", Trouble::cluster},
    {"CLUSTERDOWN", "", Trouble::cluster},
    {"READONLY", "", Trouble::replica},
    {"MASTERDOWN", "", Trouble::replica},
    {"OOM", "", Trouble::full},
    {"LOADING", "", Trouble::loading},
    {"BUSY ", "", Trouble::busy},
    {"MISCONF", "", Trouble::cannot_save},
    {"NOREPLICAS", "", Trouble::lacks_replicas},
    {"max number of clients", "", Trouble::too_many_clients},
    {"WRONGTYPE", "", Trouble::wrong_type},
});

// Leaves the server's own words. Redis 6.2 wraps those of a script in
// "ERR Error running script (...): @user_script:7: ".
std::string_view unwrapped(std::string_view error) {
  if (error.starts_with("ERR Error running script")) {
    constexpr std::string_view place = "@user_script:";
    if (const std::size_t at = error.rfind(place); at != std::string_view::npos) {
      error.remove_prefix(std::min(error.find_first_not_of("0123456789: -", at + place.size()), error.size()));
    }
  }
  return error.starts_with("ERR ") ? error.substr(4) : error;
}

// The first word in quotes, if it looks like a command. What follows it can be a whole script, or a password.
std::string command_in(std::string_view error) {
  const std::string_view rest = error.substr(std::min(error.find_first_of("'`"), error.size() - 1) + 1);
  const std::string_view word = rest.substr(0, rest.find_first_of("'`"));
  const auto is_plain = [](unsigned char c) { return std::isalpha(c) != 0 || c == '|'; };
  return word.size() < 32 && std::ranges::all_of(word, is_plain) ? std::string(word) : "";
}

}  // namespace

Trouble trouble_in(std::string_view error) {
  const std::string_view words = unwrapped(error);
  const auto* const sign = std::ranges::find_if(signs, [&](const Sign& each) {
    return words.starts_with(each.start) && words.find(each.part) != std::string_view::npos;
  });
  return sign == signs.end() ? Trouble::other_error : sign->trouble;
}

bool refuses_command(std::string_view error) {
  const Trouble trouble = trouble_in(error);
  return trouble == Trouble::denies_command || trouble == Trouble::lacks_command;
}

bool is_occupied(std::string_view error) {
  const Trouble trouble = trouble_in(error);
  return trouble == Trouble::loading || trouble == Trouble::busy;
}

core::Fault explain_error(std::string_view error, std::string_view key_prefix) {
  const Trouble trouble = trouble_in(error);
  const std::string command = refuses_command(error) ? command_in(unwrapped(error)) : "";
  switch (trouble) {
    case Trouble::denies_command:
      // Redis 6.2 names only SCRIPT. The remedy names LOAD too, since locks should not have the other subcommands.
      return fault_of(trouble, command == "script" ? "+script|load" : "+" + command);
    case Trouble::lacks_command:
      return fault_of(trouble, command.empty() ? "a command that locks need" : command);
    case Trouble::other_error:
      return fault_of(trouble, error);
    default:
      return fault_of(trouble, std::string(key_prefix).append(keys::side));
  }
}

core::Fault explain_login_error(std::string_view error) {
  switch (const Trouble trouble = trouble_in(error)) {
    case Trouble::lacks_command:
      return fault_of(trouble, "AUTH");
    case Trouble::denies_command:
    case Trouble::other_error:
      return fault_of(Trouble::login_failed);
    default:
      return fault_of(trouble);
  }
}

core::Fault explain_answer(std::string_view command, const Value& answer, std::string_view key_prefix) {
  return answer.is_error() ? explain_error(answer.text, key_prefix) : fault_of(Trouble::not_redis, command);
}

core::Failure failure_of(const core::Fault& fault) {
  return {.kind = fault.misconfigured ? core::Failure::Kind::denied : core::Failure::Kind::other, .cause = fault.cause};
}

core::Failure decode_error(std::string_view error, std::string_view key_prefix) {
  if (error.starts_with("NOSCRIPT")) {
    return {.kind = core::Failure::Kind::unloaded};
  }
  core::Failure failure = failure_of(explain_error(error, key_prefix));
  if (trouble_in(error) == Trouble::replica) {
    failure.kind = core::Failure::Kind::read_only;
  }
  return failure;
}

}  // namespace redlock::redis
