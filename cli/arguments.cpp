#include "arguments.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <utility>

#include "flags.hpp"
#include "text.hpp"

namespace redlock::cli {
namespace {

tl::unexpected<int> mistake(const std::string& message) {
  say(message + "\nSee `redlock --help`.");
  return tl::unexpected(status::usage);
}

// A stray word may be a password, so only the name of a flag is repeated.
std::string describe_stray(const std::string& word) {
  if (word.starts_with('-')) {
    return "there is no option " + escaped(word.substr(0, word.starts_with("--") ? word.find('=') : 2)) + " here.";
  }
  return "there are too many arguments. Put -- before a command to run, and commas between nodes.";
}

bool takes_name(Action action) {
  return action != Action::doctor && action != Action::top && action != Action::raise_fences;
}

bool needs_name(const Arguments& arguments) {
  return takes_name(arguments.action) && arguments.action != Action::list && !arguments.handle;
}

// Each of the functions below returns the message for a mistake in the arguments, or nothing if there is none.

std::optional<std::string> complete_run(Arguments& arguments) {
  const RunArguments& run = arguments.run;
  LockArguments& lock = arguments.lock;
  if (run.command.empty()) {
    return "there is no command to run. Write: redlock run NAME -- COMMAND...";
  }
  if (run.hold_at_least && run.max_hold && *run.hold_at_least > *run.max_hold) {
    return "--hold-at-least is longer than --max-hold, which would end it early. Lower the one or raise the other.";
  }
  if (run.hold_at_least && lock.wait == forever) {
    lock.wait = {};
  }
  // `-E 0` says that a busy lock is routine, and cron would mail any output.
  lock.quiet = lock.quiet || lock.busy_status == 0;
  return std::nullopt;
}

std::optional<std::string> check_release(const Arguments& arguments) {
  if (arguments.handle && (arguments.token || !arguments.name.empty())) {
    return "a handle names its lock and its holder, so give --handle without NAME and --token.";
  }
  if (!arguments.handle && !arguments.token) {
    return "--token is required. Write: redlock release NAME --token TOKEN, or redlock release --handle HANDLE.";
  }
  return std::nullopt;
}

// The library checks this too, but its message gives advice for a lease that renews itself, which a handle does not.
std::optional<std::string> check_handle_ttl(const Arguments& arguments) {
  const Millis ttl = arguments.lock.ttl.value_or(Millis::zero());
  if (ttl > arguments.options.max_ttl) {
    return "--ttl is above the max_ttl of " + duration_text(arguments.options.max_ttl) +
           ". Lower it and call `redlock renew` in time, or raise --max-ttl for every client of these nodes.";
  }
  return std::nullopt;
}

std::optional<std::string> complete_action(Arguments& arguments) {
  switch (arguments.action) {
    case Action::run:
      return complete_run(arguments);
    case Action::release:
      return check_release(arguments);
    default:
      return check_handle_ttl(arguments);
  }
}

// `--payload=$EMPTY` expands to `--payload=`, and CLI11 would take the next word as its value. This splits such a word
// into the flag and an empty value.
void give_empty_values(std::vector<std::string>& words) {
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (*word == "--payload=" || *word == "--key-prefix=") {
      word->pop_back();
      word = words.emplace(word + 1);
    }
  }
}

// `rest` is what followed "--": the command to run, or else a name that may start with a dash.
tl::expected<Arguments, int> complete(Arguments arguments, std::vector<std::string> rest) {
  const Action action = arguments.action;
  if (action == Action::run) {
    arguments.run.command = std::move(rest);
  } else if (rest.size() == 1 && action == Action::renew && !arguments.handle) {
    arguments.handle = rest.front();
  } else if (rest.size() == 1 && arguments.name.empty() && takes_name(action) && action != Action::renew) {
    arguments.name = rest.front();
  } else if (!rest.empty()) {
    return mistake(describe_stray(""));
  }
  if (const std::optional<std::string> wrong = complete_action(arguments)) {
    return mistake(*wrong);
  }
  // A pasted token often comes with a space or a line end, so those are removed.
  if (std::optional<std::string>& token = arguments.token) {
    token->erase(token->find_last_not_of(" \t\r\n") + 1).erase(0, token->find_first_not_of(" \t\r\n"));
  }
  if (arguments.name.empty() && needs_name(arguments)) {
    return mistake(action == Action::renew ? "the HANDLE is missing. Give the one that `redlock acquire` printed."
                                           : "the lock's NAME is missing.");
  }
  if (arguments.options.nodes.empty()) {
    return mistake("there are no nodes. Give --nodes HOST:PORT,HOST:PORT,... or set REDLOCK_NODES.");
  }
  return arguments;
}

}  // namespace

tl::expected<Arguments, int> parse_arguments(std::vector<std::string> words) {
  const Result<Options> from_env = Options::from_env();
  Arguments arguments{.options = from_env.value_or(Options{})};

  CLI::App app("A lock across machines, on a quorum of Redis servers.", "redlock");
  app.allow_extras()->require_subcommand(0, 1);
  add_flags(app, arguments);

  // The words after "--" are kept from CLI11, because it would split a word such as "[a,b]" into a list.
  const auto dashes = std::ranges::find(words, "--");
  std::vector<std::string> rest(dashes == words.end() ? dashes : dashes + 1, words.end());
  words.erase(dashes, words.end());
  give_empty_values(words);
  std::ranges::reverse(words);
  try {
    app.parse(words);
  } catch (const CLI::Success& request) {
    return tl::unexpected(app.exit(request));
  } catch (const CLI::ParseError& error) {
    return mistake(error.what());
  }
  if (app.get_subcommands().empty()) {
    return mistake(
        "say what to do: run, acquire, renew, release, inspect, watch, list, top, doctor, schema or raise-fences.");
  }
  if (const std::vector<std::string> strays = app.remaining(true); !strays.empty()) {
    return mistake(describe_stray(strays.front()));
  }
  if (arguments.action == Action::schema) {
    return rest.empty() ? tl::expected<Arguments, int>(arguments) : mistake(describe_stray(""));
  }
  if (!from_env) {
    return mistake(from_env.error().message());
  }
  return complete(std::move(arguments), std::move(rest));
}

}  // namespace redlock::cli
