#include "arguments.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <utility>

#include "text.hpp"

namespace redlock::cli {
namespace {

constexpr const char* examples = R"(Examples:
  export REDLOCK_NODES=10.0.0.1:6379,10.0.0.2:6379,10.0.0.3:6379
  redlock doctor
  redlock run -w 30s migrations -- ./migrate.sh
  redlock inspect migrations

Durations read 250ms, 30s, 1m30s or 2h; a bare number is seconds. See also `man redlock`.)";

constexpr const char* run_examples = R"(Examples:
  redlock run migrations -- ./migrate.sh               wait for the lock, then run
  redlock run -n -E 0 backup -- ./backup.sh            skip it if another machine is at it
  redlock run --hold-at-least 1m report -- ./report.sh once, though cron fires on three machines
  redlock run --permits 4 encoders -- ./encode.sh      four at a time

COMMAND gets REDLOCK_NAME and, unless the lock is shared or a permit, REDLOCK_FENCE.
Exit status: COMMAND's, or 128 + signal; 75 busy; 69 no quorum; 76 lease lost; 78 misconfigured;
64 bad usage; 126 cannot execute; 127 not found.)";

constexpr const char* doctor_examples = R"(Examples:
  redlock doctor --wait-ready 90s    can these nodes lock, once a quorum is out of the restart guard?
  redlock doctor --wait-all 90s      may the next node be restarted?

Exit status: 0 safe; 69 no quorum, or with --wait-all a node that does not vote; 78 unsafe or misconfigured.)";

template <class Setting>
CLI::Option* add_duration(CLI::App& app, const std::string& flag, Setting& setting, const std::string& help) {
  const auto read = [flag, &setting](const std::string& text) {
    const Result<Millis> duration = parse_duration(text);
    if (!duration) {
      throw CLI::ValidationError(flag, duration.error().message());
    }
    setting = *duration;
  };
  return app.add_option_function<std::string>(flag, read, help)->type_name("DURATION");
}

void add_settings(CLI::App& app, Options& options) {
  const auto set_nodes = [&options](const std::string& nodes) { options.nodes = {nodes}; };
  const auto set_password = [&options](const std::string& path) { options.credentials = password_file(path); };
  const auto set_expiry = [&options](const std::string& text) {
    const Result<Expiry> expiry = parse_expiry(text);
    if (!expiry) {
      throw CLI::ValidationError("--expiry", expiry.error().message());
    }
    options.expiry = *expiry;
  };
  const auto add_text = [&app](const char* flag, std::string& setting, const char* type, const char* help) {
    return app.add_option(flag, setting, help)->type_name(type);
  };
  for (CLI::Option* option : {
           app.add_option_function<std::string>("--nodes", set_nodes, "Addresses, with commas [REDLOCK_NODES]")
               ->type_name("LIST")
               ->join(','),
           add_text("--key-prefix", options.key_prefix, "TEXT", "Goes before every key [REDLOCK_KEY_PREFIX]"),
           add_duration(app, "--max-ttl", options.max_ttl, "The longest TTL of any client; 60s [REDLOCK_MAX_TTL]"),
           app.add_option_function<std::string>("--expiry", set_expiry,
                                                "classic, confirmed or watched; confirmed [REDLOCK_EXPIRY]")
               ->type_name("MODE"),
           add_duration(app, "--node-timeout", options.node_timeout,
                        "How long to wait for a node; 500ms [REDLOCK_NODE_TIMEOUT]"),
           app.add_flag_callback(
               "--no-restart-guard", [&options] { options.restart_guard = false; },
               "Let a node vote right after it starts [REDLOCK_RESTART_GUARD=0]"),
           app.add_flag_callback(
               "--allow-eviction", [&options] { options.allow_eviction = true; },
               "Let a node vote that may evict locks [REDLOCK_ALLOW_EVICTION=1]"),
           app.add_option_function<std::string>("--password-file", set_password,
                                                "Holds the password [REDLOCK_PASSWORD_FILE]")
               ->type_name("FILE"),
           add_text("--tls-ca-file", options.tls.ca_file, "FILE", "The authorities to trust [REDLOCK_TLS_CA_FILE]"),
           add_text("--tls-cert-file", options.tls.cert_file, "FILE",
                    "The client's certificate [REDLOCK_TLS_CERT_FILE]"),
           add_text("--tls-key-file", options.tls.key_file, "FILE", "Its private key [REDLOCK_TLS_KEY_FILE]"),
           add_text("--tls-server-name", options.tls.server_name, "NAME",
                    "The name to send and verify [REDLOCK_TLS_SERVER_NAME]"),
       }) {
    option->group("Settings");
  }
}

// The settings may stand before the action or after it.
CLI::App& add_action(CLI::App& app, Arguments& arguments, Action action, const char* name, const char* help,
                     const std::string& footer) {
  CLI::App& command = *app.add_subcommand(name, help)->footer(footer);
  command.callback([&arguments, action] { arguments.action = action; });
  add_settings(command, arguments.options);
  return command;
}

void add_run(CLI::App& app, Arguments& arguments) {
  CLI::App& command = add_action(app, arguments, Action::run, "run",
                                 "Run a command under a lock: run NAME -- COMMAND...", run_examples);
  RunArguments& run = arguments.run;
  command.add_option("NAME", arguments.name, "The lock");
  add_duration(command, "-w,--wait", run.wait, "Give up after this long; by default, never")
      ->excludes(
          command.add_flag_callback("-n,--nonblock", [&run] { run.wait = {}; }, "Give up at once if the lock is busy"));
  command.add_option("-E,--conflict-exit-code", run.busy_status, "Exit with this if the lock is busy; 75")
      ->check(CLI::Range(0, 255));
  add_duration(command, "--ttl", run.ttl, "How long the lock outlives a holder that dies; 30s");
  add_duration(command, "--kill-after", run.kill_after, "On loss, the time from SIGTERM to SIGKILL; ttl/20");
  CLI::Option* const hold = add_duration(command, "--hold-at-least", run.hold_at_least,
                                         "Keep the lock this long, even if COMMAND ends sooner; implies -n");
  CLI::Option* const permits = command.add_option_function<int>(
      "--permits", [&run](int count) { run.permits = count; }, "Take one of this many places");
  command.add_flag("-s,--shared", run.shared, "Share the lock with other readers")->excludes(permits, hold);
}

void add_actions(CLI::App& app, Arguments& arguments) {
  add_run(app, arguments);
  CLI::App& inspect = add_action(app, arguments, Action::inspect, "inspect", "Show who holds a lock, node by node",
                                 "Example:\n  redlock inspect order:12345");
  inspect.add_option("NAME", arguments.name, "The lock");
  CLI::App& list = add_action(app, arguments, Action::list, "list", "List the locks that are held",
                              "Example:\n  redlock list order:");
  list.add_option("PREFIX", arguments.name, "Only names that start with this");
  CLI::App& doctor =
      add_action(app, arguments, Action::doctor, "doctor", "Check that the nodes can lock safely", doctor_examples);
  CLI::Option* const wait_ready =
      add_duration(doctor, "--wait-ready", arguments.wait_ready, "First wait this long for a quorum that can vote");
  add_duration(doctor, "--wait-all", arguments.wait_all, "Wait this long for every node to vote, or else fail")
      ->excludes(wait_ready);
  for (CLI::App* command : {&inspect, &list, &doctor}) {
    command->add_flag("--json", arguments.json, "Print JSON");
  }
  CLI::App& release = add_action(app, arguments, Action::release, "release", "Free a lock whose holder is dead",
                                 "Example:\n  redlock release order:12345 --token TOKEN");
  release.add_option("NAME", arguments.name, "The lock");
  release.add_option("--token", arguments.token, "The holder's token, as `inspect` shows it")->required();
}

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

// `rest` is what followed "--": the command to run, or else a name that may start with a dash.
tl::expected<Arguments, int> complete(Arguments arguments, std::vector<std::string> rest) {
  RunArguments& run = arguments.run;
  if (arguments.action == Action::run) {
    run.command = std::exchange(rest, {});
    if (run.command.empty()) {
      return mistake("there is no command to run. Write: redlock run NAME -- COMMAND...");
    }
    if (run.hold_at_least && run.wait == forever) {
      run.wait = {};
    }
  }
  if (rest.size() == 1 && arguments.name.empty() && arguments.action != Action::doctor) {
    arguments.name = rest.front();
  } else if (!rest.empty()) {
    return mistake(describe_stray(""));
  }
  // A pasted token often comes with a space or a line end, so those are removed.
  std::string& token = arguments.token;
  token.erase(token.find_last_not_of(" \t\r\n") + 1).erase(0, token.find_first_not_of(" \t\r\n"));
  if (arguments.name.empty() && arguments.action != Action::list && arguments.action != Action::doctor) {
    return mistake("the lock's NAME is missing.");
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
  app.footer(examples)->allow_extras()->require_subcommand(0, 1);
  app.set_version_flag("--version", "redlock " REDLOCK_VERSION);
  app.get_formatter()->column_width(36);
  add_settings(app, arguments.options);
  add_actions(app, arguments);

  // The words after "--" are kept from CLI11, because it would split a word such as "[a,b]" into a list.
  const auto dashes = std::ranges::find(words, "--");
  std::vector<std::string> rest(dashes == words.end() ? dashes : dashes + 1, words.end());
  words.erase(dashes, words.end());
  std::ranges::reverse(words);
  try {
    app.parse(words);
  } catch (const CLI::Success& request) {
    return tl::unexpected(app.exit(request));
  } catch (const CLI::ParseError& error) {
    return mistake(error.what());
  }
  if (app.get_subcommands().empty()) {
    return mistake("say what to do: run, inspect, list, doctor or release.");
  }
  if (const std::vector<std::string> strays = app.remaining(true); !strays.empty()) {
    return mistake(describe_stray(strays.front()));
  }
  if (!from_env) {
    return mistake(from_env.error().message());
  }
  return complete(std::move(arguments), std::move(rest));
}

}  // namespace redlock::cli
