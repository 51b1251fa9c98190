#include "adapters/adapter.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <deque>
#include <future>
#include <iostream>
#include <iterator>
#include <mutex>
#include <sstream>
#include <thread>
#include <utility>

namespace redlock::bench {
namespace {

class ThreadCaller {
 public:
  ThreadCaller(std::size_t number, std::chrono::microseconds hold, std::unique_ptr<Lock> lock)
      : number_(static_cast<std::int64_t>(number)), hold_(hold), lock_(std::move(lock)) {}

  void challenge(Lock& rival) {
    if (!lock_->acquire()) {
      throw std::runtime_error("exclusion could not be checked, since a free name was not granted");
    }
    require_exclusion(!rival.try_acquire());
    lock_->release();
  }

  /// `calls_taken` is shared by all callers of the turn.
  void play(const Turn& turn, std::atomic<std::int64_t>& calls_taken) {
    if (turn.gap == 0) {
      do {
        run_cycle(now());
      } while (now() < turn.end);
      return;
    }
    for (std::int64_t call = calls_taken++; call < turn.calls(); call = calls_taken++) {
      const std::int64_t due = turn.start + (call * turn.gap);
      std::this_thread::sleep_until(time_point_of(due));
      run_cycle(due);
    }
  }

  /// Another thread may call it while this caller plays.
  void move_cycles_to(Cycles& all) {
    const std::scoped_lock guard(mutex_);
    all.insert(all.end(), cycles_.begin(), cycles_.end());
    cycles_.clear();
  }

 private:
  void run_cycle(std::int64_t asked) {
    const bool granted = lock_->acquire();
    Cycle cycle{.caller = number_, .asked = asked, .granted = now()};
    if (granted) {
      std::this_thread::sleep_for(hold_);
      cycle.releasing = now();
      cycle.released = lock_->release() ? now() : 0;
    }
    const std::scoped_lock guard(mutex_);
    cycles_.push_back(cycle);
  }

  std::int64_t number_;
  std::chrono::microseconds hold_;
  std::unique_ptr<Lock> lock_;
  std::mutex mutex_;
  Cycles cycles_;
};

// The report goes out before the threads are joined, since one may be stuck in a call for good.
void play_on_threads(const Turn& turn, std::deque<ThreadCaller>& callers, const Channel& channel) {
  std::atomic<std::int64_t> calls_taken = 0;
  std::vector<std::future<void>> threads;
  threads.reserve(callers.size());
  for (ThreadCaller& caller : callers) {
    threads.push_back(std::async(std::launch::async, [&] { caller.play(turn, calls_taken); }));
  }
  for (std::future<void>& thread : threads) {
    if (thread.wait_until(time_point_of(turn.deadline)) == std::future_status::ready) {
      thread.get();
    }
  }
  Cycles cycles;
  for (ThreadCaller& caller : callers) {
    caller.move_cycles_to(cycles);
  }
  channel.send_report(cycles);
}

}  // namespace

void Job::serve(const std::function<void(const Turn&)>& play) const {
  channel.send_report({});
  while (const std::optional<Turn> turn = channel.receive_turn()) {
    play(*turn);
  }
}

void run_threads(const Job& job, const std::function<std::unique_ptr<Lock>(const std::string& name)>& open) {
  std::deque<ThreadCaller> callers;
  for (std::size_t caller = 0; caller < job.callers; ++caller) {
    callers.emplace_back(caller, job.hold, open(job.name_of(caller)));
  }
  if (!job.contended()) {
    callers.at(0).challenge(*open(job.name_of(0)));
  }
  job.serve([&](const Turn& turn) { play_on_threads(turn, callers, job.channel); });
}

void require_exclusion(bool refused) {
  if (!refused) {
    std::cerr << "the lock did not exclude: a rival was not refused a name that was held\n";
    std::_Exit(EXIT_FAILURE);
  }
}

int adapt(int argc, char** argv, void (*run)(const Job&)) try {
  if (argc != 7) {
    throw std::invalid_argument("redlock_bench runs this, with SERVERS NAME CALLERS HOLD_US VARIANT CHANNEL");
  }
  run({.servers = split_list(argv[1]),
       .name = argv[2],
       .callers = std::stoul(argv[3]),
       .hold = std::chrono::microseconds(std::stol(argv[4])),
       .variant = argv[5],
       .channel = Channel(std::stoi(argv[6]))});
  return EXIT_SUCCESS;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return EXIT_FAILURE;
}

std::vector<std::string> split_list(const std::string& text, char separator) {
  std::string spaced = text;
  std::ranges::replace(spaced, separator, ' ');
  std::istringstream words(spaced);
  return {std::istream_iterator<std::string>(words), {}};
}

std::string join_list(const std::vector<std::string>& words) {
  std::string list;
  for (const std::string& word : words) {
    list += (list.empty() ? "" : ",") + word;
  }
  return list;
}

}  // namespace redlock::bench
