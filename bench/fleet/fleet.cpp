#include "fleet/fleet.hpp"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <fstream>
#include <new>
#include <stdexcept>
#include <string>
#include <thread>

namespace redlock::bench {
namespace {

using namespace std::chrono_literals;

// An exception must not unwind into the parent's code, which would end the parent's servers.
[[noreturn]] void run_clients(const Options& options, int count, const Crowd::Work& work, Counts& counts) try {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // In real use the nodes have cores of their own, and do not wait for thousands of clients' threads.
  setpriority(PRIO_PROCESS, 0, 19);
  wait_until([&] { return counts.may_start.load(); });
  std::vector<Client> clients;
  while (std::ssize(clients) < count) {
    work(clients.emplace_back(support::open_ready(options)), counts);
    ++counts.ready;
  }
  for (;;) {
    pause();
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  _exit(1);
}

}  // namespace

Group::Group(std::size_t nodes) : nodes_(nodes) {
  for (const support::RedisServer& node : nodes_) {
    node.stamp_long_ago();
  }
}

NodeWork Group::work() {
  const auto count = static_cast<double>(nodes_.size());
  NodeWork total;
  for (support::RedisServer& node : nodes_) {
    double nanoseconds = 0;
    std::ifstream("/proc/" + std::to_string(node.process().pid()) + "/schedstat") >> nanoseconds;
    const std::string info = node.command({"INFO", "stats"}).text;
    total.cpu_seconds += nanoseconds / 1e9 / count;
    total.commands += std::stod(info.substr(info.find(':', info.find("total_commands_processed")) + 1)) / count;
  }
  return total;
}

NodeWork Group::rate_over(Seconds span) {
  const NodeWork before = work();
  const auto start = std::chrono::steady_clock::now();
  std::this_thread::sleep_for(span);
  const NodeWork after = work();
  const double seconds = Seconds(std::chrono::steady_clock::now() - start).count();
  return {(after.cpu_seconds - before.cpu_seconds) / seconds, (after.commands - before.commands) / seconds};
}

void Counts::add(const Result<Lease>& outcome) {
  if (outcome) {
    ++granted;
  } else {
    ++(outcome.error().code() == Errc::overloaded ? overloaded : failed);
  }
}

Crowd::Crowd(const Options& options, int clients, const Work& work, int clients_per_process)
    : clients_(clients),
      counts_(new(mmap(nullptr, sizeof(Counts), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0)) Counts{}) {
  std::fflush(stdout);
  for (int left = clients; left > 0; left -= clients_per_process) {
    const pid_t child = fork();
    if (child < 0) {
      throw std::runtime_error("cannot start a process for the clients");
    }
    if (child == 0) {
      run_clients(options, std::min(left, clients_per_process), work, *counts_);
    }
    processes_.push_back(child);
  }
}

Crowd::~Crowd() {
  for (const pid_t child : processes_) {
    kill(child, SIGKILL);
    waitpid(child, nullptr, 0);
  }
  munmap(counts_, sizeof(Counts));
}

void Crowd::start() {
  counts_->may_start = true;
  wait_until([this] { return counts_->ready == clients_; });
}

Seconds wait_until(const std::function<bool()>& done) {
  const auto start = std::chrono::steady_clock::now();
  while (!done()) {
    if (std::chrono::steady_clock::now() - start > 2min) {
      throw std::runtime_error("the clients have not finished in two minutes");
    }
    std::this_thread::sleep_for(2ms);
  }
  return std::chrono::steady_clock::now() - start;
}

}  // namespace redlock::bench
