#pragma once

#include <deque>
#include <functional>

#include "sim/workers.hpp"

namespace redlock::sim {

/// What a seed's storm is like. Each seed leaves some faults out, so that the others come thick and fast.
struct Climate {
  Millis unit{};      ///< `max_ttl`. Other spans are drawn in proportion to it.
  Duration length{};  ///< All faults begin within this, and are over one `unit` later.
  double drift = 0;   ///< By how much the fastest clock can outrun the slowest.
  std::size_t window = 0;
  bool loses_data = false;
  bool steps_clocks = false;
  bool has_wrong_client_clocks = false;
  bool has_oddity = false;
  bool has_workers = false;    ///< They share partitions.
  bool mixes_clients = false;  ///< Some are of the first release, or have another `expiry`.

  /// Mostly one of the extremes, where the margin is thinnest.
  double draw_rate(Random& random) const { return 1 + (drift * random.pick({0.0, 0.0, 0.5, 0.999, 0.999})); }

  /// Mostly of about a lease's length, where a rule is nearest to its limit.
  Duration draw_step(Random& random) const {
    if (random.percent(15)) {
      return 1h;
    }
    const int factor = random.pick({1, 1, 3});
    return random.up_to(unit) * factor;
  }

  Duration draw_step_either_way(Random& random) const {
    const int sign = random.pick({-1, 1});
    return draw_step(random) * sign;
  }
};

Client& add_random_client(World& world, const Climate& climate);
Client& pick_client(World& world);

void schedule_faults(World& world, const Climate& climate);
void schedule_calls(World& world, const Climate& climate);

/// Once, during the storm, something unusual happens, such as a user's data under a lock's
/// name.
void schedule_oddity(World& world, const Climate& climate);
void undo_oddity(World& world, const Climate& climate);

/// Makes a few calls with the same terms at one instant, so that their claims, renewals and releases travel in batches.
void make_calls(World& world, const Climate& climate, Client& client);

/// Workers for partitions start, and some stop again. A few have another count than the rest.
void schedule_workers(World& world, const Climate& climate, std::deque<Worker>& workers);

/// Runs the world until `done`, which it checks at that interval, for far longer than anything should take.
bool comes_true(World& world, Duration interval, const std::function<bool()>& done);

/// Once the faults have stopped: the workers must come to even shares, and keep them. It then stops them all.
void check_balance(World& world, const Climate& climate, std::deque<Worker>& workers);

/// Once the faults have stopped: waiters must be served although others keep coming, and then all calls must end.
void check_progress(World& world, const Climate& climate);

/// At the end: one live client must clear away the records of all dead holders.
void check_sweep(World& world, const Climate& climate);

/// On healthy nodes of limited speed: a burst that is far more than they can answer in time must cost no lease.
void check_burst(World& world, const Climate& climate);

}  // namespace redlock::sim
