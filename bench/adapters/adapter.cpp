#include "adapters/adapter.hpp"

#include <sys/signalfd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <iterator>
#include <latch>
#include <sstream>
#include <thread>

namespace redlock::bench {
namespace {

sigset_t sigterm() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  return signals;
}

void run_cycle(const Job& job, std::size_t caller, Lock& lock, Lock* rival, Cycles& cycles) {
  Cycle cycle{.caller = static_cast<std::int64_t>(caller), .asked = now()};
  const bool granted = lock.acquire();
  cycle.granted = now();
  if (granted) {
    require_exclusion(rival == nullptr || !rival->try_acquire());
    std::this_thread::sleep_for(job.hold);
    cycles.emplace_back(cycle).releasing = now();
  }
  if (!granted || !lock.release()) {
    cycles.push_back(cycle);
  }
}

void store(const Cycles& cycles, const std::string& path) {
  std::ofstream file(path, std::ios::binary);
  for (const Cycle& cycle : cycles) {
    file.write(reinterpret_cast<const char*>(&cycle), sizeof cycle);
  }
  if (!file.flush()) {
    throw std::runtime_error("cannot write " + path);
  }
}

}  // namespace

void Job::announce_start() const { store({}, output); }

Cycles run_threads(const Job& job, const std::function<std::unique_ptr<Lock>(const std::string& name)>& open) {
  std::vector<std::unique_ptr<Lock>> locks(job.callers);
  for (std::size_t caller = 0; caller < job.callers; ++caller) {
    locks[caller] = open(job.name_of(caller));
  }
  const std::unique_ptr<Lock> rival = job.contended() ? nullptr : open(job.name_of(0));
  std::vector<Cycles> cycles(job.callers);
  std::latch challenged(rival ? 1 : 0);
  std::stop_source stop;
  std::vector<std::jthread> threads(job.callers);
  for (std::size_t caller = 0; caller < job.callers; ++caller) {
    threads[caller] = std::jthread([&, caller] {
      if (caller == 0 && rival) {
        run_cycle(job, caller, *locks[caller], rival.get(), cycles[caller]);
        challenged.count_down();
      }
      while (!stop.stop_requested()) {
        run_cycle(job, caller, *locks[caller], nullptr, cycles[caller]);
      }
    });
  }
  challenged.wait();
  job.announce_start();
  wait_for_sigterm();
  stop.request_stop();
  threads.clear();

  Cycles all;
  for (const Cycles& some : cycles) {
    all.insert(all.end(), some.begin(), some.end());
  }
  return all;
}

void require_exclusion(bool refused) {
  if (!refused) {
    std::cerr << "the lock did not exclude: a rival was not refused a name that was held\n";
    std::_Exit(EXIT_FAILURE);
  }
}

void wait_for_sigterm() {
  const sigset_t signals = sigterm();
  int received = 0;
  sigwait(&signals, &received);
}

int watch_sigterm() {
  const sigset_t signals = sigterm();
  return signalfd(-1, &signals, SFD_CLOEXEC);
}

int adapt(int argc, char** argv, Cycles (*run)(const Job&)) try {
  if (argc != 7) {
    throw std::invalid_argument("redlock_bench runs this, with SERVERS NAME CALLERS HOLD_US VARIANT OUTPUT");
  }
  const sigset_t signals = sigterm();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  const Job job{.servers = split_list(argv[1]),
                .name = argv[2],
                .callers = std::stoul(argv[3]),
                .hold = std::chrono::microseconds(std::stol(argv[4])),
                .variant = argv[5],
                .output = argv[6]};
  store(run(job), job.output);
  return EXIT_SUCCESS;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return EXIT_FAILURE;
}

std::vector<std::string> split_list(const std::string& text) {
  std::string spaced = text;
  std::ranges::replace(spaced, ',', ' ');
  std::istringstream words(spaced);
  return {std::istream_iterator<std::string>(words), {}};
}

}  // namespace redlock::bench
