// The least that a client can do: one thread, one epoll, and the library's commands with no library behind them. It has
// no timer and survives no fault. The variant is "classic", "fenced" or empty, as for the library.

#include <sys/epoll.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <deque>
#include <stdexcept>
#include <utility>

#include "adapters/adapter.hpp"
#include "adapters/floor_commands.hpp"
#include "adapters/socket.hpp"
#include "redis/scripts.hpp"

namespace redlock::bench {
namespace {

constexpr std::size_t max_batch_keys = 128;

// As long as the library's: 32 digits, the host, the pid and the time.
std::string blank_token() {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return std::string(32, '0') + ":" + host.data() + ":" + std::to_string(getpid()) + ":" + std::string(13, '0');
}

struct Node {
  Socket socket;
  std::string unread{};
  std::uint64_t lines = 0;  ///< Of all its answers so far.

  std::string ask(const std::string& command) const {
    socket.send(command);
    std::array<char, 256> reply{};
    return std::string(socket.receive(reply));
  }

  /// Returns the script's SHA-1.
  std::string load(std::string_view script) const {
    return ask("*3\r\n" + bulk("SCRIPT") + bulk("LOAD") + bulk(script)).substr(5, 40);
  }

  // Nobody competes, so an error, a nil, the letter n or a list of low fences would spoil the figures.
  void read(std::span<char> buffer) {
    std::string_view rest = unread.append(socket.receive(buffer));
    for (std::size_t line = 0; (line = rest.find('\n')) != std::string_view::npos; rest.remove_prefix(line + 1)) {
      const std::string_view text = rest.substr(0, line - 1);
      ++lines;
      if (text != "+OK" && (text[0] == '-' || text == "$-1" || (text[0] == '*' && text != "*0" && text != "*3") ||
                            (text[0] > '9' && text.find('n') != std::string_view::npos))) {
        throw std::runtime_error("a node answered " + std::string(text));
      }
    }
    unread.erase(0, unread.size() - rest.size());
  }
};

class Floor {
 public:
  explicit Floor(const Job& job)
      : commands_{.has_records = job.variant != "classic", .is_fenced = job.variant == "fenced"},
        lines_(job.servers.size()) {
    for (const std::string& address : job.servers) {
      const Node& node = nodes_.emplace_back(Node{.socket = Socket(address)});
      node.load(redis::fence_script.source);
      commands_.release_sha1 = node.load(redis::release_script.source);
      // The library's health checks leave these scores.
      node.ask("ZADD __redlock__:checks 1 \"\" 1 * 1 " + std::string(floor_id) + "\r\n");
      challenge(node, job.name_of(0));
      watch(node.socket.descriptor(), nodes_.size() - 1);
    }
    callers_.reserve(job.callers);
    for (std::size_t caller = 0; caller < job.callers; ++caller) {
      callers_.emplace_back(job.name_of(caller), blank_token());
      callers_.back().cycle.caller = static_cast<std::int64_t>(caller);
    }
  }

  const Cycles& play(const Turn& turn) {
    cycles_.clear();
    end_ = turn.end;
    for (FloorCaller& caller : callers_) {
      acquire(caller, now());
    }
    for (send(); !pending_.empty(); send()) {
      receive();
      advance();
    }
    return cycles_;
  }

 private:
  using Batch = std::vector<FloorCaller*>;

  static void challenge(const Node& node, const std::string& name) {
    node.ask("SET " + name + " holder NX PX 30000\r\n");
    require_exclusion(node.ask("SET " + name + " rival NX PX 30000\r\n") == "$-1\r\n");
    node.ask("DEL " + name + "\r\n");
  }

  void watch(int descriptor, std::size_t index) {
    epoll_event event{.events = EPOLLIN, .data = {.u64 = index}};
    epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, descriptor, &event);
  }

  void acquire(FloorCaller& caller, std::int64_t time) {
    std::to_chars(caller.token.data(), caller.token.data() + 16, ++tokens_, 16);
    caller.cycle.asked = time;
    add(acquiring_, caller);
  }

  void add(Batch& batch, FloorCaller& caller) {
    batch.push_back(&caller);
    if (batch.size() == max_batch_keys) {
      close(batch);
    }
  }

  void close(Batch& batch) {
    if (!batch.empty()) {
      const std::int64_t time = std::chrono::system_clock::now().time_since_epoch() / std::chrono::microseconds(1);
      lines_asked_ += &batch == &acquiring_ ? commands_.acquire(batch, time) : commands_.release(batch);
      for (FloorCaller* caller : batch) {
        pending_.emplace_back(caller, lines_asked_);
      }
      batch.clear();
    }
  }

  void send() {
    close(acquiring_);
    close(releasing_);
    for (const Node& node : nodes_) {
      node.socket.send(commands_.out);
    }
    commands_.out.clear();
  }

  void receive() {
    std::array<epoll_event, 16> events{};
    const int count = epoll_wait(epoll_.get(), events.data(), events.size(), -1);
    for (const epoll_event& event : std::span(events).first(static_cast<std::size_t>(std::max(count, 0)))) {
      nodes_[event.data.u64].read(buffer_);
    }
  }

  // All nodes answer the same commands in the same order, so a quorum has answered as many as the median node.
  void advance() {
    std::ranges::transform(nodes_, lines_.begin(), &Node::lines);
    std::ranges::sort(lines_, std::greater{});
    const std::int64_t time = now();
    while (!pending_.empty() && pending_.front().second <= lines_[nodes_.size() / 2]) {
      FloorCaller& caller = *pending_.front().first;
      pending_.pop_front();
      caller.holding = !caller.holding;
      if (caller.holding) {
        caller.cycle.granted = caller.cycle.releasing = time;
        add(releasing_, caller);
        continue;
      }
      cycles_.emplace_back(caller.cycle).released = time;
      if (time < end_) {
        acquire(caller, time);
      }
    }
  }

  net::Descriptor epoll_{epoll_create1(EPOLL_CLOEXEC)};
  FloorCommands commands_;
  std::vector<Node> nodes_;
  std::vector<FloorCaller> callers_;

  /// In the order of their commands, each with the count of lines by which a node has answered it.
  std::deque<std::pair<FloorCaller*, std::uint64_t>> pending_;

  Batch acquiring_;
  Batch releasing_;
  std::vector<std::uint64_t> lines_;
  std::uint64_t lines_asked_ = 0;
  std::uint64_t tokens_ = 0;
  std::array<char, 65536> buffer_{};
  std::int64_t end_ = 0;
  Cycles cycles_;
};

void run(const Job& job) {
  Floor floor(job);
  job.serve([&](const Turn& turn) { job.channel.send_report(floor.play(turn)); });
}

}  // namespace
}  // namespace redlock::bench

int main(int argc, char** argv) { return redlock::bench::adapt(argc, argv, redlock::bench::run); }
