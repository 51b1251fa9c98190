#include "harness/crew.hpp"

#include <fcntl.h>
#include <sys/socket.h>

#include <array>
#include <filesystem>
#include <stdexcept>
#include <utility>

#include "support/eventually.hpp"

namespace redlock::bench {
namespace {

namespace fs = std::filesystem;

// Taking a million leases takes about a minute.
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
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
      throw std::system_error(errno, std::generic_category(), "socketpair");
    }
    channels_.emplace_back(ends[0]).limit_wait(patience);
    const net::Descriptor inherited(ends[1]);
    fcntl(inherited.get(), F_SETFD, 0);
    processes_.emplace_back(std::vector<std::string>{adapter, servers, name, std::to_string(callers_each_),
                                                     std::to_string(workload.hold.count()), contender.variant,
                                                     std::to_string(inherited.get())},
                            support::Process::Setup{.output_file = dir_.path() + "/" + log_of(process)});
  }
  collect();
}

std::vector<pid_t> Crew::processes() const {
  std::vector<pid_t> ids;
  ids.reserve(processes_.size());
  for (const support::Process& process : processes_) {
    ids.push_back(process.pid());
  }
  return ids;
}

void Crew::begin(const Turn& turn) const {
  for (const Channel& channel : channels_) {
    channel.send_turn(turn);
  }
}

Cycles Crew::collect() {
  Cycles cycles;
  for (std::size_t process = 0; process < channels_.size(); ++process) {
    const std::optional<Cycles> report = channels_[process].receive_report();
    if (!report) {
      fail(process);
    }
    for (const Cycle& cycle : *report) {
      cycles.emplace_back(cycle).caller += static_cast<std::int64_t>(process) * callers_each_;
    }
  }
  return cycles;
}

// An adapter may close its channel before it has printed the cause.
void Crew::fail(std::size_t process) {
  const bool ended = support::eventually([&] { return !processes_[process].running(); }, std::chrono::seconds(5));
  const std::string what = ended ? "ended with status " + std::to_string(processes_[process].wait()) : "went silent";
  throw std::runtime_error("the adapter " + what + ": " + dir_.read(log_of(process)));
}

}  // namespace redlock::bench
