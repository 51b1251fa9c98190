#include "sim/client.hpp"

#include <algorithm>
#include <utility>

#include "sim/describe.hpp"
#include "sim/world.hpp"

namespace redlock::sim {
namespace {

protocol::Config config_for(const World& world, const Traits& traits) {
  protocol::Config config = world.setup.config;
  config.restart_guard = config.restart_guard && !traits.ignores_guard;
  return config;
}

}  // namespace

Client::Client(World& world, std::size_t number, const Traits& traits)
    : world_(world),
      number_(number),
      name_("c" + std::to_string(number)),
      traits_(traits),
      engine_(
          config_for(world, traits), [&world] { return world.random.bits(); }, now()),
      wake_channel_(engine_.wake_channel()) {
  world_.timeline.note("{} starts, clock rate {}{}", name_, traits.clock.rate, traits.listens ? "" : ", polling only");
  for (protocol::Node node = 0; node < world.size(); ++node) {
    links_.emplace_back(world, *this, node).connect();
  }
}

protocol::Instant Client::now() const { return protocol::Instant(traits_.clock.read(world_.now())); }

Call& Client::acquire(protocol::Request request, std::function<void(Call&)> on_end) {
  const Millis allowed = request.wait == forever ? forever : request.wait + engine_.config().node_timeout;
  Call& made = submit(allowed, [this, wanted = std::move(request)](Call& call) {
    if (world_.timeline.tracing()) {
      world_.timeline.note("{}#{} acquires {}", name_, call.id, describe(wanted));
    }
    call.request = wanted;
    engine_.acquire(call.id, wanted, now());
  });
  made.on_end = std::move(on_end);
  return made;
}

Call& Client::extend(const Call& lease, Millis ttl) {
  return submit(engine_.config().node_timeout, [this, &lease, ttl](Call& call) {
    world_.timeline.note("{}#{} extends #{} by {} ms", name_, call.id, lease.id, ttl.count());
    engine_.extend(call.id, lease.id, ttl, now());
  });
}

Call& Client::release(Call& lease) {
  return submit(engine_.config().node_timeout, [this, &lease](Call& call) {
    world_.timeline.note("{}#{} releases #{}", name_, call.id, lease.id);
    lease.released = true;
    engine_.release(call.id, lease.id, now());
  });
}

Call& Client::wait_ready(Millis timeout) {
  return submit(timeout, [this, timeout](Call& call) {
    world_.timeline.note("{}#{} waits for the nodes", name_, call.id);
    engine_.wait_ready(call.id, timeout, now());
  });
}

Call& Client::close() {
  Call& made = submit(engine_.config().node_timeout, [this](Call& call) {
    world_.timeline.note("{}#{} closes", name_, call.id);
    engine_.close(call.id, now());
  });
  made.on_end = [this](Call&) { world_.timeline.in(0s, [this] { crash(); }); };
  closing_ = true;
  return made;
}

void Client::cancel(const Call& call) {
  post([this, id = call.id] { engine_.cancel(id, now()); });
}

void Client::pause(Duration span) {
  world_.timeline.note("{} pauses for {:.3f} ms", name_, in_millis(span));
  paused_until_ = std::max(paused_until_, world_.now() + span);
}

void Client::crash() {
  world_.timeline.note("{} is gone", name_);
  alive_ = false;
  for (Link& link : links_) {
    link.hang_up();
  }
}

Call& Client::submit(Millis allowed, std::function<void(Call&)> start) {
  Call& call = calls_.emplace_back(Call{.id = calls_.size()});
  if (takes_calls()) {
    post([this, &call, allowed, begin = std::move(start)] {
      call.deadline = protocol::after(now(), allowed);
      begin(call);
    });
  }
  return call;
}

void Client::post(std::function<void()> input) {
  if (!alive_) {
    return;
  }
  inbox_.push_back(std::move(input));
  if (!std::exchange(turn_is_due_, true)) {
    world_.timeline.in(world_.setup.turn_delay, [this] { take_turn(); });
  }
}

void Client::take_turn() {
  if (!alive_) {
    return;
  }
  if (world_.now() < paused_until_) {
    world_.timeline.at(paused_until_, [this] { take_turn(); });
    return;
  }
  for (const auto& input : inbox_) {
    input();
  }
  inbox_.clear();
  turn_is_due_ = false;
  engine_.on_time(now());
  for (protocol::Action& action : engine_.take_actions()) {
    std::visit([this](auto& each) { carry_out(each); }, action);
  }
  send_batches();
  world_.judge.on_turn_ended(*this);
  set_alarm();
}

void Client::send_batches() {
  for (const auto& batch : engine_.take_batches()) {
    for (std::size_t i = 0; world_.timeline.tracing() && i < batch->commands.size(); ++i) {
      world_.timeline.note("  {} sends to {}: {}", name_, describe(batch->to), describe(batch->commands[i]));
    }
    world_.judge.on_sent(*this, *batch);
    for (const protocol::Node node : batch->to) {
      links_[node].send(batch);
    }
  }
}

void Client::set_alarm() {
  const protocol::Instant deadline = engine_.next_deadline();
  const Time time = deadline == protocol::never ? Time::max() : traits_.clock.when(deadline.time_since_epoch());
  if (time < alarm_) {
    alarm_ = time;
    world_.timeline.at(time, [this] {
      if (alarm_ <= world_.now()) {
        alarm_ = Time::max();
        post([] {});
      }
    });
  }
}

void Client::end(Call& call) {
  world_.judge.on_ending(*this, call);
  call.ended = world_.now();
  if (call.error) {
    world_.timeline.note("{}#{} fails: {}", name_, call.id, call.error->message());
  }
  if (call.on_end) {
    call.on_end(call);
  }
}

void Client::set_validity(Call& lease, protocol::Instant until) const {
  lease.valid_until = traits_.clock.when(until.time_since_epoch());
  lease.stop_at = until - lease.request->terms.stop_margin;
}

void Client::carry_out(protocol::Granted& action) {
  Call& lease = calls_.at(action.call);
  lease.bid = action.bid;
  lease.fence = action.fence;
  set_validity(lease, action.valid_until);
  world_.timeline.note("{}#{} is GRANTED until {:.3f} ms, fence {}", name_, lease.id, in_millis(lease.valid_until),
                       action.fence.value_or(0));
  world_.judge.on_granted(*this, lease);
  end(lease);
}

void Client::carry_out(protocol::Refused& action) {
  Call& call = calls_.at(action.call);
  call.error = std::move(action.error);
  end(call);
}

void Client::carry_out(protocol::Renewed& action) {
  Call& lease = calls_.at(action.lease);
  world_.judge.on_renewing(*this, lease);
  lease.renewals.push_back(world_.now());
  set_validity(lease, action.valid_until);
  world_.timeline.note("{}#{} is renewed until {:.3f} ms", name_, lease.id, in_millis(lease.valid_until));
}

void Client::carry_out(protocol::RenewalFailed& action) {
  world_.timeline.note("{}#{} is not renewed: {}", name_, action.lease, action.error.message());
}

void Client::carry_out(protocol::Lost& action) {
  Call& lease = calls_.at(action.lease);
  lease.lost = world_.now();
  lease.loss = action.reason;
  world_.timeline.note("{}#{} is lost: {}", name_, lease.id, to_string(action.reason));
  ++world_.judge.tally.losses;
}

void Client::carry_out(protocol::Finished& action) {
  Call& call = calls_.at(action.call);
  if (!action.result) {
    call.error = std::move(action.result.error());
  }
  end(call);
}

void Client::carry_out(protocol::NodeChanged& action) {
  if (world_.timeline.tracing()) {
    world_.timeline.note("{} sees n{} as {}", name_, action.node, to_string(engine_.status(action.node).state));
  }
}

void Client::carry_out(protocol::Reconnect& action) {
  post([this, node = action.node] { links_[node].connect(); });
}

}  // namespace redlock::sim
