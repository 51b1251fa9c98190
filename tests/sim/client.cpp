#include "sim/client.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "calls/explain.hpp"
#include "leases/release.hpp"
#include "leases/renewal.hpp"
#include "locks/readiness.hpp"
#include "partitions/worker.hpp"
#include "sim/describe.hpp"
#include "sim/world.hpp"

namespace redlock::sim {
namespace {

using Goal = core::Handover::Goal;

core::Config config_for(const World& world, const Traits& traits) {
  core::Config config = world.setup.config;
  config.restart_guard = config.restart_guard && !traits.ignores_guard;
  config.expiry = traits.first_release ? Expiry::classic : traits.expiry.value_or(config.expiry);
  config.max_ttl = traits.max_ttl.value_or(config.max_ttl);
  config.wants_events = !traits.first_release;
  config.wants_log = world.timeline.tracing();
  return config;
}

std::shared_ptr<core::Holding> take_lease(const Call& call) {
  if (call.is_partition) {
    return static_cast<core::NextGain&>(*call.machine).take_lease();
  }
  return call.goal ? static_cast<core::Handover&>(*call.machine).take_lease()
                   : static_cast<core::Acquisition&>(*call.machine).take_lease();
}

}  // namespace

Client::Client(World& world, std::size_t number, const Traits& traits)
    : world_(world),
      number_(number),
      name_("c" + std::to_string(number)),
      traits_(traits),
      engine_(
          config_for(world, traits), [&world] { return world.random.bits(); }, now(), wall_time()),
      wake_channel_(engine_.wake_channel()) {
  world_.timeline.note("{} starts, {}, clock rate {}{}", name_,
                       traits.first_release ? "first release" : to_string(expiry()), traits.clock.rate,
                       traits.listens ? "" : ", polling only");
  for (core::Node node = 0; node < world.size(); ++node) {
    links_.emplace_back(world, *this, node);
  }
  if (traits.wall_error != 0s) {
    world_.timeline.note("{}'s wall clock is {:+.3f} ms off", name_, in_millis(traits.wall_error));
    world_.conditions.on_wrong_client_clock();
  }
  post([] {});
}

core::Instant Client::now() const { return core::Instant(traits_.clock.read(world_.now())); }

Duration Client::wall_time() const { return world_.wall_time() + traits_.wall_error; }

void Client::step_wall_clock(Duration step) {
  world_.timeline.note("{}'s wall clock steps by {:+.3f} ms", name_, in_millis(step));
  traits_.wall_error += step;
  world_.conditions.on_wrong_client_clock();
}

Call& Client::acquire(core::Request request, std::function<void(Call&)> on_end) {
  const Millis allowed = request.wait == forever ? forever : request.wait + engine_.config().node_timeout;
  Call& made = submit(allowed, [this, wanted = std::move(request)](Call& call) {
    if (world_.timeline.tracing()) {
      world_.timeline.note("{}#{} acquires {}", name_, call.id, describe(wanted));
    }
    call.request = wanted;
    return std::make_shared<core::Acquisition>(engine_.lock_parts(), wanted);
  });
  made.on_end = std::move(on_end);
  return made;
}

Call& Client::extend(const Call& lease, Millis ttl) {
  return submit(engine_.config().node_timeout, [this, &lease, ttl](Call& call) {
    world_.timeline.note("{}#{} extends #{} by {} ms", name_, call.id, lease.id, ttl.count());
    return std::make_shared<core::Renewal>(lease.lease, ttl, core::Origin::caller);
  });
}

Call& Client::release(Call& lease) {
  return submit(engine_.config().node_timeout, [this, &lease](Call& call) {
    world_.timeline.note("{}#{} releases #{}", name_, call.id, lease.id);
    lease.released = true;
    return core::Release::of(lease.lease, now());
  });
}

Call& Client::hand_over(Goal goal, Call& source, std::function<void(Call&)> on_end) {
  // As with an operator's call of several steps, the second round of a detach begins late if the client pauses.
  Call& made =
      submit(goal == Goal::detach ? forever : engine_.config().node_timeout, [this, goal, &source](Call& call) {
        constexpr std::array verbs{"detaches", "downgrades", "adopts", "renews"};
        world_.timeline.note("{}#{} {} #{}", name_, call.id, verbs.at(static_cast<std::size_t>(goal)), source.id);
        call.goal = goal;
        call.source = &source;
        core::Request& request = call.request.emplace(source.request.value());
        request.kind = goal == Goal::downgrade ? core::Kind::shared : request.kind;
        request.wait = 0ms;
        if (goal == Goal::renew) {
          call.released = source.adopters > 0;
          source.handle_renewals.push_back(&call);
        } else {
          source.released = true;
          ++source.adopters;
          std::ranges::for_each(source.handle_renewals, [](Call* renewal) { renewal->released = true; });
        }
        return source.handle ? std::make_shared<core::Handover>(engine_.lock_parts(), goal, *source.handle, request)
                             : std::make_shared<core::Handover>(engine_.lock_parts(), goal, source.lease, now());
      });
  made.on_end = std::move(on_end);
  return made;
}

Call& Client::watch(std::shared_ptr<admin::WatchState> watcher, std::function<void(Call&)> on_end) {
  Call& made = submit(forever, [this, watcher = std::move(watcher)](Call& call) {
    world_.timeline.note("{}#{} watches {}", name_, call.id, watcher->name);
    return std::make_shared<admin::NextChange>(dispatcher(), engine_.entropy(), watcher);
  });
  made.on_end = std::move(on_end);
  return made;
}

Call& Client::work(core::Request partition) {
  return submit(forever, [this, partition = std::move(partition)](Call& call) {
    world_.timeline.note("{}#{} works on {} partitions", name_, call.id, partition.permits);
    call.request = partition;
    return std::make_shared<core::PartitionWorker>(engine_.lock_parts(), partition);
  });
}

Call& Client::next_gain(const Call& worker, std::stop_source end, std::function<void(Call&)> on_end) {
  Call& made = submit(forever, [this, &worker, end = std::move(end)](Call& call) {
    call.request = worker.request;
    call.is_partition = true;
    return std::make_shared<core::NextGain>(engine_.lock_parts(),
                                            std::static_pointer_cast<core::PartitionWorker>(worker.machine), end);
  });
  made.on_end = std::move(on_end);
  return made;
}

Call& Client::wait_ready(Millis timeout) {
  return submit(timeout, [this, timeout](Call& call) {
    world_.timeline.note("{}#{} waits for the nodes", name_, call.id);
    return std::make_shared<core::Readiness>(engine_.lock_parts(), timeout);
  });
}

Call& Client::close() {
  Call& made = submit(engine_.config().node_timeout, [this](Call& call) {
    world_.timeline.note("{}#{} closes", name_, call.id);
    return engine_.closing_call();
  });
  closing_ = true;
  return made;
}

// A step may wait for room for as long as it then waits for the nodes. A later step begins late if the client pauses.
Call& Client::query(std::shared_ptr<core::Call> query, int steps) {
  return submit(steps == 1 ? 2 * engine_.config().node_timeout : forever, [this, query = std::move(query)](Call& call) {
    world_.timeline.note("{}#{} is an operator's call", name_, call.id);
    return query;
  });
}

void Client::cancel(const Call& call) {
  submit(0ms, [this, &call](Call&) {
    return std::make_shared<core::FunctionCall>(dispatcher(), [&call] { call.machine->cancel(); });
  });
}

void Client::note_connecting() {
  if (const core::NodeGroup& nodes = dispatcher().nodes;
      nodes.is_quorum_connecting() || nodes.allow_for_tests(now()) > now()) {
    std::ranges::for_each(active_, [](Call* call) { call->waited_for_connections = true; });
  }
}

void Client::pause(Duration span) {
  world_.timeline.note("{} pauses for {:.3f} ms", name_, in_millis(span));
  paused_until_ = std::max(paused_until_, world_.now() + span);
}

void Client::crash() {
  world_.timeline.note("{} is gone", name_);
  alive_ = false;
  for (Link& link : links_) {
    link.hang_up(core::Purpose::commands);
    link.hang_up(core::Purpose::notices);
  }
}

Call& Client::submit(Millis allowed, std::function<std::shared_ptr<core::Call>(Call&)> make) {
  Call& call = calls_.emplace_back(Call{.id = calls_.size()});
  if (takes_calls()) {
    post([this, &call, allowed, make = std::move(make)] {
      call.deadline = core::after(now(), allowed);
      call.machine = make(call);
      call.machine->caller = &call;
      active_.push_back(&call);
      engine_.submit(call.machine, now());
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
  engine_.on_wall_time(wall_time(), now());
  world_.conditions.on_turn(*this);
  note_connecting();
  for (const auto& input : inbox_) {
    input();
    note_connecting();
  }
  inbox_.clear();
  turn_is_due_ = false;
  core::Turn& turn = engine_.end_turn(now());
  for (const core::LogLine& line : turn.log) {
    world_.timeline.note("{} logs: {}", name_, line.text);
    log_.push_back(line.text);
  }
  for (Call* const call : active_) {
    if (!call->stays() && call->machine->has_stayed()) {
      call->stayed_from = now();
    }
  }
  follow_leases(turn);
  for (const std::shared_ptr<core::Call>& ended : turn.ended) {
    // Automatic renewals have no caller.
    if (ended->caller != nullptr) {
      end(*static_cast<Call*>(ended->caller));
    }
  }
  carry_out(turn);
  std::ranges::for_each(turn.signals, &core::Task::run);
  has_closed_ = turn.is_last;
  turn.clear();
  std::erase_if(active_, [](const Call* call) { return call->ended && !call->held(); });
  note_connecting();
  world_.judge.on_turn_ended(*this);
  has_closed_ ? crash() : set_timer();
}

void Client::follow_leases(const core::Turn& turn) {
  for (Call* const call : active_) {
    if (!call->granted()) {
      continue;
    }
    if (call->lease->lost_at() != call->stop_at) {
      world_.judge.on_renewing(*this, *call);
      call->renewals.push_back(world_.now());
      set_validity(*call);
      world_.timeline.note("{}#{} is renewed until {:.3f} ms", name_, call->id, in_millis(call->valid_until));
    }
    if (call->lease->loss() &&
        std::ranges::count(turn.signals, &call->lease->state, [](auto& task) { return task.get(); }) > 0) {
      call->lost = world_.now();
      call->loss = call->lease->loss();
      world_.judge.on_lost(*this, *call);
    }
  }
}

void Client::end(Call& call) {
  call.error = call.machine->error;
  if (call.request && !call.error) {
    call.goal == Goal::detach || call.goal == Goal::renew ? keep_detached(call) : grant(call);
  }
  if (call.goal == Goal::adopt && call.machine->error) {
    --call.source->adopters;
  }
  world_.judge.on_ending(*this, call);
  call.ended = world_.now();
  if (call.error) {
    world_.timeline.note("{}#{} fails: {}", name_, call.id, call.error->message());
  }
  if (call.on_end) {
    call.on_end(call);
  }
}

void Client::grant(Call& call) {
  std::shared_ptr<core::Holding> lease = take_lease(call);
  if (!lease->state.claim()) {
    call.error = core::client_closed();
    return;
  }
  call.lease = std::move(lease);
  set_validity(call);
  world_.timeline.note("{}#{} is GRANTED until {:.3f} ms, fence {}", name_, call.id, in_millis(call.valid_until),
                       call.lease->fence.value_or(0));
  world_.judge.on_granted(*this, call);
}

void Client::keep_detached(Call& call) {
  const auto& machine = static_cast<core::Handover&>(*call.machine);
  Call& detach = call.goal == Goal::detach ? call : *call.source;
  const Time valid_until = traits_.clock.when(machine.valid_until().time_since_epoch());
  world_.timeline.note("{}#{} keeps a DETACHED lease until {:.3f} ms", name_, call.id, in_millis(valid_until));
  detach.handle = machine.handle();
  call.valid_until = valid_until;
  world_.judge.on_detached(*this, call);
}

void Client::carry_out(const core::Turn& turn) {
  for (const core::Order& order : turn.orders) {
    links_[order.node].carry_out(order);
  }
  for (const std::shared_ptr<const core::Batch>& batch : turn.batches) {
    for (std::size_t i = 0; world_.timeline.tracing() && i < batch->commands.size(); ++i) {
      world_.timeline.note("  {} sends to {}: {}", name_, describe(batch->to), describe(batch->commands[i]));
    }
    world_.judge.on_sent(*this, *batch);
    for (const core::Node node : batch->to) {
      links_[node].send(batch);
    }
  }
}

void Client::set_timer() {
  const Time time = traits_.clock.when(engine_.next_deadline().time_since_epoch());
  if (time < timer_) {
    timer_ = time;
    world_.timeline.at(time, [this] {
      if (timer_ <= world_.now()) {
        timer_ = Time::max();
        post([] {});
      }
    });
  }
}

void Client::set_validity(Call& call) const {
  call.valid_until = traits_.clock.when(call.lease->valid_until().time_since_epoch());
  call.stop_at = call.lease->valid_until() - call.request->terms.stop_margin;
}

}  // namespace redlock::sim
