// The least that a client can do: one thread, one epoll, and the commands of `Expiry::classic` with no library behind
// them. It has no timer and survives no fault. The variant "bare" also swaps the release script for the shortest that
// is safe.

#include <sys/epoll.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <stdexcept>

#include "adapters/adapter.hpp"
#include "adapters/socket.hpp"
#include "redis/scripts.hpp"

namespace redlock::bench {
namespace {

constexpr std::size_t max_batch_keys = 128;

constexpr std::string_view bare_release = R"(
local values, mine = redis.call('MGET', unpack(KEYS)), {}
for i = 1, #KEYS do
  if values[i] == ARGV[i + 3] then mine[#mine + 1] = KEYS[i] end
end
redis.call('DEL', unpack(mine))
return string.rep('y', #mine) .. string.rep('n', #KEYS - #mine))";

std::string bulk(std::string_view word) {
  return "$" + std::to_string(word.size()) + "\r\n" + std::string(word) + "\r\n";
}

// As long as the library's: 32 digits, the host, the pid and the time.
std::string blank_token() {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return bulk(std::string(32, '0') + ":" + host.data() + ":" + std::to_string(getpid()) + ":" + std::string(13, '0'));
}

struct Node {
  Socket socket;
  std::string unread{};
  std::uint64_t answered = 0;  ///< A batch of releases counts once for each key.

  std::string ask(const std::string& command) const {
    socket.send(command);
    std::array<char, 256> reply{};
    return std::string(socket.receive(reply));
  }

  // Nobody competes, so every answer is "+OK" or a string of 'y'.
  void read(std::span<char> buffer) {
    std::string_view rest = unread.append(socket.receive(buffer));
    for (std::size_t line = 0; (line = rest.find('\n')) != std::string_view::npos; rest.remove_prefix(line + 1)) {
      const std::string_view text = rest.substr(0, line - 1);
      if (text == "+OK") {
        ++answered;
      } else if (text.find_first_not_of('y') == std::string_view::npos) {
        answered += text.size();
      } else if (text[0] != '$' || text == "$-1") {
        throw std::runtime_error("a node answered " + std::string(text));
      }
    }
    unread.erase(0, unread.size() - rest.size());
  }
};

struct Caller {
  std::string key;  ///< In wire format, like the token.
  std::string token;
  Cycle cycle;
  bool holding = false;
};

class Floor {
 public:
  explicit Floor(const Job& job) : answered_(job.servers.size()) {
    const std::string_view script = job.variant == "bare" ? bare_release : redis::release_script.source;
    for (const std::string& address : job.servers) {
      const Node& node = nodes_.emplace_back(Node{.socket = Socket(address)});
      evalsha_ = bulk("EVALSHA") + node.ask("*3\r\n" + bulk("SCRIPT") + bulk("LOAD") + bulk(script));
      challenge(node, job.name_of(0));
      watch(node.socket.descriptor(), nodes_.size() - 1);
    }
    watch(sigterm_.get(), nodes_.size());
    for (std::size_t caller = 0; caller < job.callers; ++caller) {
      callers_.push_back({.key = bulk(job.name_of(caller)),
                          .token = blank_token(),
                          .cycle = {.caller = static_cast<std::int64_t>(caller)}});
    }
  }

  Cycles run() {
    for (Caller& caller : callers_) {
      acquire(caller, now());
    }
    while (!pending_.empty()) {
      send();
      receive();
      advance();
    }
    return std::move(cycles_);
  }

 private:
  static void challenge(const Node& node, const std::string& name) {
    node.ask("SET " + name + " holder NX PX 30000\r\n");
    require_exclusion(node.ask("SET " + name + " rival NX PX 30000\r\n") == "$-1\r\n");
    node.ask("DEL " + name + "\r\n");
  }

  void watch(int descriptor, std::size_t index) {
    epoll_event event{.events = EPOLLIN, .data = {.u64 = index}};
    epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, descriptor, &event);
  }

  void acquire(Caller& caller, std::int64_t time) {
    char* const digits = &caller.token[caller.token.find('\n') + 1];
    std::to_chars(digits, digits + 16, ++tokens_, 16);
    caller.cycle.asked = time;
    out_.append("*6\r\n$3\r\nSET\r\n").append(caller.key).append(caller.token);
    out_.append("$2\r\nNX\r\n$2\r\nPX\r\n$5\r\n30000\r\n");
    pending_.push_back(&caller);
  }

  void release_batch() {
    if (releasing_.empty()) {
      return;
    }
    out_ += "*" + std::to_string(7 + (2 * releasing_.size())) + "\r\n";
    out_.append(evalsha_).append(bulk(std::to_string(releasing_.size())));
    for (const Caller* caller : releasing_) {
      out_ += caller->key;
    }
    out_ += "$12\r\n__redlock__:\r\n$1\r\n0\r\n$0\r\n\r\n";
    for (Caller* caller : releasing_) {
      out_ += caller->token;
      pending_.push_back(caller);
    }
    out_ += "$0\r\n\r\n";
    releasing_.clear();
  }

  void send() {
    for (const Node& node : nodes_) {
      node.socket.send(out_);
    }
    out_.clear();
  }

  void receive() {
    std::array<epoll_event, 16> events{};
    const int count = epoll_wait(epoll_.get(), events.data(), events.size(), -1);
    for (const epoll_event& event : std::span(events).first(static_cast<std::size_t>(std::max(count, 0)))) {
      if (const std::size_t index = event.data.u64; index < nodes_.size()) {
        nodes_[index].read(buffer_);
      } else {
        stopping_ = true;
      }
    }
  }

  // All nodes answer the same commands in the same order, so a quorum has answered as many as the median node.
  void advance() {
    std::ranges::transform(nodes_, answered_.begin(), &Node::answered);
    std::ranges::sort(answered_, std::greater{});
    const std::int64_t time = now();
    for (; decided_ < answered_[nodes_.size() / 2]; ++decided_) {
      Caller& caller = *pending_.front();
      pending_.pop_front();
      caller.holding = !caller.holding;
      if (caller.holding) {
        caller.cycle.granted = caller.cycle.releasing = time;
        cycles_.push_back(caller.cycle);
        releasing_.push_back(&caller);
      } else if (!stopping_) {
        acquire(caller, time);
      }
      if (releasing_.size() == max_batch_keys) {
        release_batch();
      }
    }
    release_batch();
  }

  net::Descriptor epoll_{epoll_create1(EPOLL_CLOEXEC)};
  net::Descriptor sigterm_{watch_sigterm()};
  std::vector<Node> nodes_;
  std::vector<Caller> callers_;
  std::deque<Caller*> pending_;  ///< In the order of their commands.
  std::vector<Caller*> releasing_;
  std::vector<std::uint64_t> answered_;
  std::uint64_t decided_ = 0;
  std::uint64_t tokens_ = 0;
  std::string evalsha_;
  std::string out_;
  std::array<char, 65536> buffer_{};
  bool stopping_ = false;
  Cycles cycles_;
};

Cycles run(const Job& job) {
  Floor floor(job);
  job.announce_start();
  return floor.run();
}

}  // namespace
}  // namespace redlock::bench

int main(int argc, char** argv) { return redlock::bench::adapt(argc, argv, redlock::bench::run); }
