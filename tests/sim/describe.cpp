#include "sim/describe.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/overloaded.hpp"

namespace redlock::sim {
namespace {

namespace command = core::command;

constexpr std::array kinds{"exclusive", "shared", "permit"};
constexpr std::array verdicts{"yes", "restored", "no", "queued", "low fence", "recorded", "foreign", "open", "data"};
constexpr std::array failures{"unloaded", "read only", "denied", "failed"};

template <class Names, class Enum>
const char* name_of(const Names& names, Enum value) {
  return names.at(static_cast<std::size_t>(value));
}

std::string describe_records(const std::vector<core::Record>& records) {
  std::string text;
  for (const auto& [key, token, version, span, watched, is_reader, has_key] : records) {
    text += fmt::format(" [{} {:.6} version {}, {} of {} ms{}{}]", key, token, version, watched.count(), span.count(),
                        is_reader ? ", reader" : "", has_key ? "" : ", no key");
  }
  return text;
}

std::string describe_keys(std::string_view verb, const core::Bid& bid) {
  const std::string places = bid.places.empty() ? "" : fmt::format(", places {}", fmt::join(*bid.places, "+"));
  return fmt::format("{} {} {}, token {:.6}{}", verb, name_of(kinds, bid.kind), fmt::join(bid.names, "+"), bid.token,
                     places);
}

std::string describe_number(std::string_view what, std::int64_t number) {
  return number == 0 ? "" : fmt::format(", {} {}", what, number);
}

std::string describe_ticket(const core::Bid& bid, bool keep_waiting = false) {
  return bid.ticket.empty() ? "" : fmt::format(", ticket {:.18}{}", *bid.ticket, keep_waiting ? ", still waiting" : "");
}

std::string describe_ballot(std::string_view verb, const core::Ballot& ballot, std::string_view detail = "",
                            core::NodeTime fence = 0) {
  return fmt::format("{}{}, ttl {} ms, version {}, span {} ms{}{}", describe_keys(verb, *ballot.bid), detail,
                     ballot.ttl.count(), ballot.promise.version, ballot.promise.span.count(),
                     describe_number("fence", fence), describe_ticket(*ballot.bid));
}

std::string describe_claim_vote(const core::ClaimVote& vote) {
  const std::int64_t number = vote.floor.value_or(vote.expires_in.value_or(core::Millis(-1)).count());
  const std::string letters = vote.vacancies + vote.name_states;
  return fmt::format("{}{}{}{}{}", name_of(verdicts, vote.verdict), number < 0 ? "" : fmt::format(" ({})", number),
                     letters.empty() ? "" : " " + letters,
                     vote.holders.one ? fmt::format(", held by {:.6}", vote.holders.one->text) : "",
                     describe_records(vote.records));
}

}  // namespace

std::string describe(core::NodeSet nodes) {
  std::string text;
  for (const core::Node node : nodes) {
    text += fmt::format("{}n{}", text.empty() ? "" : ",", node);
  }
  return text;
}

std::string describe(const core::Request& request) {
  const bool endless = request.wait == core::Millis::max();
  return fmt::format("{}{} {}{}, ttl {} ms, wait {}{}", name_of(kinds, request.kind),
                     request.count > 1 ? fmt::format(" x{}", request.count) : "", fmt::join(request.names, "+"),
                     request.fenced ? ", fenced" : "", request.terms.ttl.count(),
                     endless ? "for ever" : fmt::format("{} ms", request.wait.count()),
                     request.terms.auto_renew ? "" : ", not renewed");
}

std::string describe(const core::Command& any) {
  return std::visit<std::string>(
      core::Overloaded{
          [](const command::Set& set) { return describe_ballot("set", set.ballot, "", set.fence); },
          [](const command::Claim& claim) {
            const std::string passing =
                claim.waiting.lets_others_pass ? ", lets others pass " + claim.waiting.name : "";
            return describe_ballot(claim.is_poll ? "poll" : "claim", claim.ballot,
                                   passing + describe_number("stands for", claim.stands_for.count()), claim.fence);
          },
          [](const command::Renew& renew) { return describe_ballot("renew", renew.ballot); },
          [](const command::Swap& swap) {
            return describe_ballot("swap", swap.ballot,
                                   fmt::format(", from {:.6}{}", swap.old_token, swap.may_restore ? " or vacant" : ""));
          },
          [](const command::Release& release) {
            return describe_keys("release", *release.bid) + describe_ticket(*release.bid, release.waiting != nullptr);
          },
          [](const command::LoadScripts&) { return "load scripts"; },
          [](const command::CheckHealth&) { return "check health"; }, [](const command::Sweep&) { return "sweep"; },
          [](const command::ReadRecords&) { return "read records"; },
          [](const command::RaiseFloors& raise) { return fmt::format("raise the floors to {}", raise.floor); },
          [](const command::Revise&) { return "revise"; },
          [](const command::Unlist& unlist) { return fmt::format("unlist {} records", unlist.records); },
          [](const command::ReadContended&) { return "read the contended names"; },
          [](const command::ReadClock&) { return "read clock"; },
          [](const command::ReadHolders& read) { return "read holders " + read.name; },
          [](const command::Inspect& inspect) { return "inspect " + inspect.name; },
          [](const command::Scan& scan) { return "scan " + scan.prefix; },
          [](const command::Shorten& shorten) { return describe_keys("shorten", *shorten.bid); },
          [](const command::Probe&) { return "probe"; }},
      any);
}

std::string describe(const core::Reply& reply) {
  return std::visit<std::string>(
      core::Overloaded{[](const core::Failure& failure) {
                         return name_of(failures, failure.kind) + (failure.cause.empty() ? "" : " " + failure.cause);
                       },
                       [](const core::Vote& vote) { return name_of(verdicts, vote.verdict); },
                       [](const core::ClaimVote& vote) { return describe_claim_vote(vote); },
                       [](const core::Swept& swept) {
                         return fmt::format("yes, pace {} ms{}{}", swept.shortest_span.count(),
                                            describe_records(swept.overdue), swept.has_more ? " and more" : "");
                       },
                       [](const core::Records& found) { return "yes" + describe_records(found.records); },
                       [](const auto&) { return "yes"; }},
      reply);
}

}  // namespace redlock::sim
