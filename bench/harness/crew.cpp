#include "harness/crew.hpp"

#include <csignal>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <utility>

#include "support/eventually.hpp"

namespace redlock::bench {
namespace {

namespace fs = std::filesystem;

// Taking a million leases, or releasing them, takes about a minute.
constexpr std::chrono::minutes patience{4};

std::string log_of(std::size_t process) { return "log" + std::to_string(process); }

}  // namespace

Crew::Crew(const Workload& workload, const Contender& contender, const std::string& servers) {
  const fs::path adapter = fs::read_symlink("/proc/self/exe").parent_path() / "adapters" / contender.adapter;
  if (!fs::exists(adapter)) {
    throw std::runtime_error(contender.name + " has no adapter here: run it through scripts/bench");
  }
  const int count = contender.servers == Servers::none ? 1 : workload.processes;
  callers_each_ = workload.callers / count;
  // A fresh name, so that no key of an interrupted run is in the way.
  const std::string name = "bench:" + std::to_string(1'000'000 + (now() / 1'000'000 % 1'000'000));
  for (std::size_t process = 0; std::cmp_less(process, count); ++process) {
    processes_.emplace_back(
        std::vector<std::string>{adapter, servers, name, std::to_string(callers_each_),
                                 std::to_string(workload.hold.count()), contender.variant, output_of(process)},
        support::Process::Setup{.environment = {std::string(allocations_variable) + "=" + allocations_file_},
                                .output_file = dir_.path() + "/" + log_of(process)});
  }
  for (std::size_t process = 0; process < processes_.size(); ++process) {
    const auto started = [&] { return fs::exists(output_of(process)); };
    if (!support::eventually([&] { return started() || !processes_[process].running(); }, patience) || !started()) {
      fail(process, "failed, or was not under way in time");
    }
  }
}

std::vector<pid_t> Crew::processes() const {
  std::vector<pid_t> ids;
  ids.reserve(processes_.size());
  for (const support::Process& process : processes_) {
    ids.push_back(process.pid());
  }
  return ids;
}

std::vector<Cycle> Crew::finish() {
  for (support::Process& process : processes_) {
    process.signal(SIGTERM);
  }
  std::vector<Cycle> cycles;
  for (std::size_t process = 0; process < processes_.size(); ++process) {
    if (!support::eventually([&] { return !processes_[process].running(); }, patience)) {
      fail(process, "did not stop");
    }
    if (const int status = processes_[process].wait(); status != 0) {
      fail(process, "ended with status " + std::to_string(status));
    }
    std::ifstream file(output_of(process), std::ios::binary);
    for (Cycle cycle; file.read(reinterpret_cast<char*>(&cycle), sizeof cycle);) {
      cycle.caller += static_cast<std::int64_t>(process) * callers_each_;
      cycles.push_back(cycle);
    }
  }
  return cycles;
}

std::string Crew::output_of(std::size_t process) const { return dir_.path() + "/cycles" + std::to_string(process); }

void Crew::fail(std::size_t process, const std::string& what) const {
  throw std::runtime_error("the adapter " + what + ": " + dir_.read(log_of(process)));
}

}  // namespace redlock::bench
