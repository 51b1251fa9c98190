#include "sim/describe.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

namespace redlock::sim {
namespace {

constexpr std::array kinds{"exclusive", "shared", "permit"};
constexpr std::array ops{"set",          "claim",   "renew",      "swap",        "release", "load scripts",
                         "check health", "sweep",   "revise",     "read expiry", "watch",   "inspect",
                         "scan",         "shorten", "read clock", "probe"};
constexpr std::array verdicts{"yes",     "restored", "no",       "queued",    "low fence", "recorded",
                              "foreign", "data",     "unloaded", "read only", "denied",    "failed"};

template <class Names, class Enum>
const char* name_of(const Names& names, Enum value) {
  return names.at(static_cast<std::size_t>(value));
}

std::string describe_records(std::span<const core::Record> records) {
  std::string text;
  for (const auto& [key, token, version, span, watched, is_reader, has_key] : records) {
    text += fmt::format(" [{} {:.6} version {}, {} of {} ms{}{}]", key, token, version, watched.count(), span.count(),
                        is_reader ? ", reader" : "", has_key ? "" : ", no key");
  }
  return text;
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

std::string describe(const core::Command& command) {
  if (!command.bid) {
    return name_of(ops, command.op);
  }
  const core::Bid& bid = *command.bid;
  std::string text = fmt::format("{} {} {}, token {:.6}", name_of(ops, command.op), name_of(kinds, bid.kind),
                                 fmt::join(bid.names, "+"), bid.token);
  if (bid.kind == core::Kind::permit) {
    text += fmt::format(", places {}", fmt::join(*bid.places, "+"));
  }
  if (const auto* const from =
          std::get_if<core::Swap>(command.op == core::Op::swap ? command.arguments.get() : nullptr)) {
    text += fmt::format(", from {:.6}{}", from->token, from->may_restore ? " or vacant" : "");
  }
  if (command.passes != 0) {
    text += fmt::format(", passes {}", command.passes);
  }
  if (command.ttl.count() > 0) {
    text += fmt::format(", ttl {} ms", command.ttl.count());
  }
  if (command.promise.version != 0) {
    text += fmt::format(", version {}, span {} ms", command.promise.version, command.promise.span.count());
  }
  if (command.fence != 0) {
    text += fmt::format(", fence {}", command.fence);
  }
  if (!bid.ticket.empty()) {
    text += fmt::format(", ticket {:.18}{}", *bid.ticket, command.keep_waiting ? ", still waiting" : "");
  }
  return text;
}

std::string describe(const core::Reply& reply) {
  std::string records = describe_records(reply.records());
  if (const auto* const swept = std::get_if<core::Swept>(reply.report.get())) {
    records =
        fmt::format(", pace {} ms{}{}, asked for{}", swept->shortest_span.count(), describe_records(swept->overdue),
                    swept->has_more ? " and more" : "", describe_records(swept->asked_for));
  }
  return fmt::format("{}{}{}{}{}", name_of(verdicts, reply.verdict),
                     reply.number < 0 ? "" : fmt::format(" ({})", reply.number),
                     reply.text.empty() ? "" : " " + reply.text,
                     reply.reservation == 0 ? "" : fmt::format(", reserved for {}", reply.reservation), records);
}

}  // namespace redlock::sim
