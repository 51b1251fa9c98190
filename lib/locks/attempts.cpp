#include "locks/attempts.hpp"

#include <cstddef>
#include <vector>

#include "leases/clean_up.hpp"
#include "protocol/tokens.hpp"

namespace redlock::core {

// The `Holding` is made here, on the engine's thread, and not with the call, because malloc gives each thread a heap of
// its own. If long-lived leases lay between short-lived calls, the holes that the calls leave would waste memory.
void Attempts::begin() {
  Request& request = request_.value();
  const std::size_t places = request.kind == Kind::permit ? static_cast<std::size_t>(request.count) : 0;
  latest_ = std::make_shared<Holding>(keeper_,
                                      Bid{.kind = request.kind,
                                          .names = std::move(request.names),
                                          .places = std::vector<int>(places),
                                          .permits = request.permits,
                                          .payload = std::move(request.payload)},
                                      std::move(request.terms));
  request_.reset();
}

// A client's first attempt also sweeps at once, since a dead holder's record may be in its way.
void Attempts::on_attempt() const {
  if (NodeGroup& nodes = keeper_.dispatcher.nodes; nodes.on_attempt()) {
    keeper_.sweeper.sweep(nodes.all());
  }
}

void Attempts::draw_token() {
  const NodeGroup& nodes = keeper_.dispatcher.nodes;
  if (!bid().token.empty()) {
    latest_ = std::make_shared<Holding>(keeper_, latest_->bid, latest_->terms);
  }
  bid().token = make_token(keeper_.entropy, nodes.config().owner, nodes.rough_time(nodes.now()));
  bid().may_have_records = nodes.config().expiry != Expiry::classic;
}

Ballot Attempts::ballot_for(NodeSet to) {
  touched_ = touched_ | to;
  return Holding::next_ballot(latest_, latest_->terms.ttl);
}

Instant Attempts::useless_at(Instant start) const {
  return start + keeper_.dispatcher.nodes.config().validity(latest_->terms.ttl) - latest_->terms.stop_margin;
}

void Attempts::clean_up() const {
  core::clean_up(keeper_.dispatcher, {.bid = Holding::bid_of(latest_)}, keeper_.dispatcher.nodes.to_release(touched_));
}

void Attempts::report(Instant arrival, const std::optional<Error>& error, bool contended,
                      std::string_view previous_token) {
  Duration waited = keeper_.dispatcher.clock.now() - arrival;
  // A call that failed before it began is counted too, and its event needs the names that it asked for.
  if (!has_begun()) {
    begin();
    waited = {};
    keeper_.telemetry.on_acquire_began();
  }
  keeper_.telemetry.on_acquire_ended(*latest_, waited, error, contended, previous_token);
}

}  // namespace redlock::core
