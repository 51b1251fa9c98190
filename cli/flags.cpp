#include "flags.hpp"

#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <charconv>
#include <memory>
#include <string>
#include <utility>

#include "schema.hpp"

namespace redlock::cli {
namespace {

// From version 2.5, CLI11 rewraps a footer, which would run each example into its explanation.
class VerbatimFooter final : public CLI::Formatter {
 public:
  std::string make_footer(const CLI::App* /*app*/) const override { return {}; }

  std::string make_help(const CLI::App* app, std::string name, CLI::AppFormatMode mode) const override {
    std::string help = Formatter::make_help(app, std::move(name), mode);
    if (mode == CLI::AppFormatMode::Sub) {
      return help;
    }
    help.erase(help.find_last_not_of(" \n") + 1);
    return help + "\n\n" + app->get_footer() + "\n";
  }
};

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

COMMAND gets REDLOCK_NAME, and REDLOCK_FENCE for a lock of its own or REDLOCK_PERMITS for places.
Exit status: COMMAND's, or 128 + signal; 75 busy; 69 no quorum; 76 lease lost or --max-hold reached;
78 misconfigured; 64 bad usage; 126 cannot execute; 127 not found.)";

constexpr const char* handle_examples = R"(Example:
  handle=$(redlock acquire -w 5m --ttl 1m deploy)
  redlock renew "$handle"                            before each TTL runs out, since nothing else renews it
  redlock release --handle "$handle"

Exit status: 75 busy; 69 no quorum; 76 the handle has expired or been used; 78 misconfigured; 64 bad usage.)";

constexpr const char* release_examples = R"(Examples:
  redlock release --handle "$handle"           the last step after `redlock acquire`
  redlock release order:12345 --token TOKEN    a holder that is dead)";

constexpr const char* doctor_examples = R"(Examples:
  redlock doctor --wait-ready 90s    can these nodes lock, once a quorum is out of the restart guard?
  redlock doctor --wait-all 90s      may the next node be restarted?

Exit status: 0 safe; 69 no quorum, or with --wait-all a node that does not vote; 78 unsafe or misconfigured.)";

constexpr const char* schema_examples = R"(Examples:
  redlock schema postgres | psql -1 -v ON_ERROR_STOP=1 -f - shop
  redlock schema mysql | mysql shop
  redlock schema redis | cat - reserve.lua >guarded.lua

It needs no nodes. Loading twice does no harm.)";

constexpr const char* raise_examples = R"text(Example:
  redlock raise-fences "$(psql -Atc 'SELECT redlock_highest_fence()' shop)"

Use it if a resource refuses even new leases as stale. It cannot be undone.)text";

template <class Setting>
CLI::Option* add_duration(CLI::App& app, const std::string& flag, Setting& setting, const std::string& help) {
  const auto read = [flag, &setting](const std::string& text) {
    // The library's error would repeat the text. If the user left out the flag's value, the text is the next argument,
    // which may be a handle and must not be printed.
    if (constexpr std::size_t longest = 64; text.size() > longest) {
      throw CLI::ValidationError(flag, "its value is too long for a duration. Write one such as 30s.");
    }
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
               "Only for nodes that never lose a write [REDLOCK_RESTART_GUARD=0]"),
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

// Every action but `run` and `schema` gives a report.
CLI::App& add_report(CLI::App& app, Arguments& arguments, Action action, const char* name, const char* help,
                     const std::string& footer) {
  CLI::App& command = add_action(app, arguments, action, name, help, footer);
  command.add_flag("--json", arguments.json, "Print JSON");
  return command;
}

// Returns `--shared`, which some flags of `run` exclude.
CLI::Option* add_lock_flags(CLI::App& command, Arguments& arguments) {
  LockArguments& lock = arguments.lock;
  command.add_option("NAME", arguments.name, "The lock");
  add_duration(command, "-w,--wait", lock.wait, "Give up after this long; by default, never")
      ->excludes(command.add_flag_callback(
          "-n,--nonblock", [&lock] { lock.wait = {}; }, "Give up at once if the lock is busy"));
  add_duration(command, "--outage-wait", lock.outage_wait, "Give up after this long without a quorum");
  command.add_flag("-q,--quiet", lock.quiet, "Say nothing of a wait or of a busy lock");
  add_duration(command, "--ttl", lock.ttl, "How long the lock lasts unless it is renewed; 30s");
  command.add_option("--payload", lock.payload, "Up to 1 KiB that others see beside the holder")->type_name("TEXT");
  CLI::Option* const permits = command.add_option_function<int>(
      "--permits", [&lock](int places) { lock.permits = places; }, "Take one of this many places");
  command.add_option("--count", lock.count, "Take this many of those places, all or none; 1")->needs(permits);
  return command.add_flag("-s,--shared", lock.shared, "Share the lock with other readers")->excludes(permits);
}

void add_run(CLI::App& app, Arguments& arguments) {
  CLI::App& command = add_action(app, arguments, Action::run, "run",
                                 "Run a command under a lock: run NAME -- COMMAND...", run_examples);
  RunArguments& run = arguments.run;
  CLI::Option* const shared = add_lock_flags(command, arguments);
  command.add_option("-E,--conflict-exit-code", arguments.lock.busy_status, "Exit with this if the lock is busy; 75")
      ->check(CLI::Range(0, 255));
  add_duration(command, "--kill-after", run.kill_after, "On loss, the time from SIGTERM to SIGKILL; ttl/20");
  add_duration(command, "--hold-at-least", run.hold_at_least,
               "Keep the lock this long, even if COMMAND ends sooner; implies -n")
      ->excludes(shared);
  add_duration(command, "--max-hold", run.max_hold, "Stop COMMAND once it has had the lock for this long");
}

// CLI11 would leave an optional unset if its value is empty, as that of an unset shell variable is.
CLI::Option* add_word(CLI::App& command, const char* flag, std::optional<std::string>& setting, const char* help) {
  return command.add_option_function<std::string>(flag, [&setting](const std::string& word) { setting = word; }, help);
}

void add_handle(CLI::App& command, const char* flag, Arguments& arguments) {
  add_word(command, flag, arguments.handle, "What `acquire` printed, or - to read it from standard input")
      ->type_name("HANDLE");
}

void add_steps(CLI::App& app, Arguments& arguments) {
  add_lock_flags(add_report(app, arguments, Action::acquire, "acquire",
                            "Take a lock, and print a handle for later steps", handle_examples),
                 arguments);

  CLI::App& renew =
      add_report(app, arguments, Action::renew, "renew", "Make a handle's lock last another TTL", handle_examples);
  add_handle(renew, "HANDLE,--handle", arguments);
  add_duration(renew, "--ttl", arguments.lock.ttl, "How long the lock lasts from now; that of `acquire`");

  CLI::App& release = add_report(app, arguments, Action::release, "release",
                                 "Free a lock by its handle, or one whose holder is dead", release_examples);
  release.add_option("NAME", arguments.name, "The lock, with --token");
  add_word(release, "--token", arguments.token, "The holder's token, as `inspect` shows it")->type_name("TOKEN");
  add_handle(release, "--handle", arguments);
}

void add_views(CLI::App& app, Arguments& arguments) {
  add_report(app, arguments, Action::inspect, "inspect", "Show who holds a lock and who waits, node by node",
             "Example:\n  redlock inspect order:12345")
      .add_option("NAME", arguments.name, "The lock");
  add_report(app, arguments, Action::watch, "watch", "Print each change of a lock's holder",
             "Example:\n  redlock watch scheduler")
      .add_option("NAME", arguments.name, "The lock");
  add_report(app, arguments, Action::list, "list", "List the locks that are held", "Example:\n  redlock list order:")
      .add_option("PREFIX", arguments.name, "Only names that start with this");
  add_report(
      app, arguments, Action::top, "top", "Show the names that most callers wait for",
      "Example:\n  redlock top\n\nOn a terminal it updates every second. Otherwise, or with --json, it prints once.");
  CLI::App& doctor =
      add_report(app, arguments, Action::doctor, "doctor", "Check that the nodes can lock safely", doctor_examples);
  CLI::Option* const wait_ready =
      add_duration(doctor, "--wait-ready", arguments.wait_ready, "First wait this long for a quorum that can vote");
  add_duration(doctor, "--wait-all", arguments.wait_all, "Wait this long for every node to vote, or else fail")
      ->excludes(wait_ready);
}

void add_fences(CLI::App& app, Arguments& arguments) {
  const auto set_schema = [&arguments](const std::string& database) {
    const std::optional<std::string_view> schema = schema_for(database);
    if (!schema) {
      throw CLI::ValidationError("DATABASE", "there is no fence kit for that. Write postgres, mysql or redis.");
    }
    arguments.schema = *schema;
  };
  add_action(app, arguments, Action::schema, "schema", "Print the fence kit for a database", schema_examples)
      .add_option_function<std::string>("DATABASE", set_schema, "postgres, mysql or redis")
      ->required();

  // CLI11 would read a leading zero as octal.
  const auto set_fence = [&arguments](const std::string& word) {
    const std::string digits = CLI::detail::trim_copy(word);
    const char* const end = digits.data() + digits.size();
    if (const auto read = std::from_chars(digits.data(), end, arguments.fence);
        read.ec != std::errc() || read.ptr != end) {
      throw CLI::ValidationError("FENCE", "that is no fence. Give the whole number that the resource's error shows.");
    }
  };
  add_report(app, arguments, Action::raise_fences, "raise-fences", "Make every later fence exceed a number",
             raise_examples)
      .add_option_function<std::string>("FENCE", set_fence, "The largest fence that any resource has recorded")
      ->type_name("NUMBER")
      ->required();
}

}  // namespace

void add_flags(CLI::App& app, Arguments& arguments) {
  app.formatter(std::make_shared<VerbatimFooter>());
  app.footer(examples);
  app.set_version_flag("--version", "redlock " REDLOCK_VERSION);
  app.get_formatter()->column_width(36);
  add_settings(app, arguments.options);
  add_run(app, arguments);
  add_steps(app, arguments);
  add_views(app, arguments);
  add_fences(app, arguments);
}

}  // namespace redlock::cli
