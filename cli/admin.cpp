#include "admin.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <utility>

#include "handles.hpp"
#include "json.hpp"
#include "readiness.hpp"
#include "redlock/inspect.hpp"
#include "text.hpp"
#include "top.hpp"
#include "variables.hpp"
#include "verdict.hpp"
#include "watch.hpp"

namespace redlock::cli {
namespace {

int status_of(const LockReport& report) {
  if (report.state != LockState::unknown) {
    return 0;
  }
  const auto sound = std::ranges::count_if(
      report.nodes, [](const NodeView& node) { return node.status.state != NodeState::misconfigured; });
  return std::cmp_less(sound, report.quorum) ? status::misconfigured : status::no_quorum;
}

int status_of(const std::vector<LockReport>& /*reports*/) { return 0; }

int status_of(const Diagnosis& diagnosis) {
  switch (verdict_of(diagnosis)) {
    case Verdict::safe:
      return 0;
    case Verdict::no_quorum:
      return status::no_quorum;
    default:
      return status::misconfigured;
  }
}

template <class Report>
int show(const Result<Report>& report, bool json) {
  return report ? print_report(json ? to_json(*report) : to_text(*report), status_of(*report)) : fail(report.error());
}

int release(const Client& client, const Arguments& arguments) {
  const Result<std::string> name =
      arguments.handle
          ? release_handle(client, read_handle(*arguments.handle))
          : release_token(client, arguments.name, arguments.token.value()).map([&] { return arguments.name; });
  if (!name) {
    return fail(name.error());
  }
  return print_report(arguments.json ? release_json(*name) : "Released " + escaped(*name) + ".\n");
}

int raise_all_fences(const Client& client, const Arguments& arguments) {
  if (const Result<void> raised = raise_fences(client, arguments.fence); !raised) {
    return fail(raised.error());
  }
  return print_report(arguments.json ? raise_json(arguments.fence)
                                     : fmt::format("Every later fence exceeds {}.\n", arguments.fence));
}

int doctor(const Client& client, const Arguments& arguments) {
  if (arguments.wait_ready) {
    // The diagnosis says what is wrong if this fails.
    static_cast<void>(client.wait_ready(*arguments.wait_ready));
  }
  const bool all_vote = arguments.wait_all && wait_for_all_to_vote(client, arguments.options, *arguments.wait_all);
  wait_for_all_to_connect(client);
  Result<Diagnosis> diagnosis = diagnose(client);
  if (!diagnosis) {
    return fail(diagnosis.error());
  }
  for (std::string& warning : variable_warnings()) {
    diagnosis->findings.push_back({.severity = Finding::Severity::warning, .message = std::move(warning)});
  }
  const int exit_status = show(diagnosis, arguments.json);
  if (exit_status == 0 && arguments.wait_all && (!all_vote || diagnosis->usable < diagnosis->nodes.size())) {
    say(fmt::format("not every node voted within {}. Restart no other node until all do.",
                    duration_text(*arguments.wait_all)));
    return status::no_quorum;
  }
  return exit_status;
}

}  // namespace

int perform_admin_action(const Arguments& arguments) {
  // A reader that has seen enough must not change the exit status, which matters under `set -o pipefail`.
  std::signal(SIGPIPE, SIG_IGN);
  const Result<Client> client = Client::open(arguments.options);
  if (!client) {
    return fail(client.error());
  }
  if (arguments.action == Action::doctor) {
    return doctor(*client, arguments);
  }
  switch (arguments.action) {
    case Action::inspect:
      return show(inspect(*client, arguments.name), arguments.json);
    case Action::list:
      return show(list_locks(*client, arguments.name), arguments.json);
    case Action::watch:
      return watch(*client, arguments);
    case Action::top:
      return top(*client, arguments);
    case Action::raise_fences:
      return raise_all_fences(*client, arguments);
    case Action::renew:
      return renew_handle(*client, arguments);
    default:
      return release(*client, arguments);
  }
}

}  // namespace redlock::cli
