#include "admin.hpp"

#include <algorithm>
#include <utility>

#include "json.hpp"
#include "redlock/inspect.hpp"
#include "text.hpp"
#include "verdict.hpp"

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
  return report ? print(json ? to_json(*report) : to_text(*report), status_of(*report)) : fail(report.error());
}

int release(const Client& client, const Arguments& arguments) {
  const Result<void> released = release_token(client, arguments.name, arguments.token);
  return released ? print("Released " + escaped(arguments.name) + ".\n") : fail(released.error());
}

// A new process learns a node's age only in whole seconds, and rounds it down, so it may think that the restart guard
// still runs. This waits 2 s longer than the guard, so that the next `redlock run` is not refused. The result is
// dropped, because the diagnosis that follows reports any failure.
void wait_until_ready_for_new_clients(Options options, std::chrono::milliseconds timeout) {
  using namespace std::chrono_literals;
  options.max_ttl = std::min<std::chrono::milliseconds>(options.max_ttl + 2s, 24h);
  if (const Result<Client> client = Client::open(options)) {
    static_cast<void>(client->wait_ready(timeout));
  }
}

}  // namespace

int perform_admin_action(const Arguments& arguments) {
  const Result<Client> client = Client::open(arguments.options);
  if (!client) {
    return fail(client.error());
  }
  if (arguments.wait_ready) {
    wait_until_ready_for_new_clients(arguments.options, *arguments.wait_ready);
  }
  switch (arguments.action) {
    case Action::inspect:
      return show(inspect(*client, arguments.name), arguments.json);
    case Action::list:
      return show(list_locks(*client, arguments.name), arguments.json);
    case Action::doctor:
      return show(diagnose(*client), arguments.json);
    default:
      return release(*client, arguments);
  }
}

}  // namespace redlock::cli
