#include "support/proxy.hpp"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <deque>
#include <list>
#include <mutex>
#include <random>
#include <thread>
#include <vector>

#include "net/descriptor.hpp"
#include "support/port.hpp"

namespace redlock::support {
namespace {

using Clock = std::chrono::steady_clock;
using net::Descriptor;

// The name is looked up each time, since a container may have a new address after a restart.
Descriptor open_socket(const std::string& host, int port, int (*attach)(int, const sockaddr*, socklen_t)) {
  addrinfo wanted{};
  wanted.ai_family = AF_INET;
  wanted.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (getaddrinfo(host.c_str(), std::to_string(port).c_str(), &wanted, &found) != 0) {
    return Descriptor();
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> address(found, freeaddrinfo);
  Descriptor result(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const int on = 1;
  const timeval connect_timeout{.tv_sec = 2, .tv_usec = 0};
  setsockopt(result.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  setsockopt(result.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  setsockopt(result.get(), SOL_SOCKET, SO_SNDTIMEO, &connect_timeout, sizeof connect_timeout);
  return attach(result.get(), address->ai_addr, address->ai_addrlen) == 0 ? std::move(result) : Descriptor();
}

// One socket, and the bytes that it has sent which are still in transit. An empty chunk is its close.
struct End {
  Descriptor socket;
  std::deque<std::pair<Clock::time_point, std::string>> sent{};
  bool closed = false;
  bool blocked = false;  ///< Its socket has no room for more.
  bool subscribed = false;
  std::string tail{};  ///< Its latest bytes, since a command's name may span two chunks.

  void receive(Clock::time_point due) {
    std::array<char, 65536> buffer;
    const ssize_t size = recv(socket.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
    if (size >= 0 || errno != EAGAIN) {
      closed = size <= 0;
      sent.emplace_back(due, std::string(buffer.data(), closed ? 0 : static_cast<std::size_t>(size)));
      look_for_subscribe(sent.back().second);
    }
  }

  void look_for_subscribe(const std::string& chunk) {
    constexpr std::string_view name = "\r\nSUBSCRIBE\r\n";
    tail += chunk;
    subscribed = subscribed || tail.find(name) != std::string::npos;
    tail.erase(0, tail.size() - std::min(tail.size(), name.size()));
  }

  // Returns false once the close has been passed on.
  bool deliver_to(End& peer) {
    peer.blocked = false;
    while (!sent.empty() && sent.front().first <= Clock::now() && !peer.blocked) {
      std::string& bytes = sent.front().second;
      if (bytes.empty()) {
        return false;
      }
      const ssize_t size = send(peer.socket.get(), bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
      peer.blocked = size < 0 && errno == EAGAIN;
      if (!peer.blocked && (size < 0 || bytes.erase(0, static_cast<std::size_t>(size)).empty())) {
        sent.pop_front();
      }
    }
    return true;
  }
};

struct Pipe {
  std::array<End, 2> ends;  ///< The client's, then the server's.
  bool abandoned = false;
  bool finished = false;
};

}  // namespace

class Proxy::Relay {
 public:
  Relay(const std::string& listen_host, std::string server_host, int server_port)
      : server_host_(std::move(server_host)),
        server_port_(server_port),
        listener_(open_socket(listen_host, port.number(), bind)) {
    if (listen(listener_.get(), SOMAXCONN) != 0) {
      throw std::system_error(errno, std::generic_category(), "listen");
    }
    thread_ = std::thread([this] { run(); });
  }

  ~Relay() {
    change([](Relay& relay) { relay.stopping_ = true; });
    thread_.join();
  }

  template <class Change>
  void change(Change apply) {
    const std::scoped_lock lock(mutex_);
    apply(*this);
    eventfd_write(bell_.get(), 1);
  }

  const Port port;
  std::chrono::microseconds delay{};
  std::chrono::microseconds jitter{};
  bool is_cut = false;
  std::list<Pipe> pipes;

 private:
  void run() {
    // The default slack of 50 us would show in a delay of 1 ms.
    prctl(PR_SET_TIMERSLACK, 1);
    std::unique_lock lock(mutex_);
    while (!stopping_) {
      std::vector<pollfd> watched{{bell_.get(), POLLIN, 0}, {listener_.get(), POLLIN, 0}};
      const std::chrono::nanoseconds wait = std::max(plan(watched) - Clock::now(), Clock::duration::zero());
      const timespec timeout{.tv_sec = 0, .tv_nsec = wait.count()};
      lock.unlock();
      ppoll(watched.data(), watched.size(), &timeout, nullptr);
      lock.lock();
      relay(watched);
      if (eventfd_t rings = 0; watched[0].revents != 0) {
        eventfd_read(bell_.get(), &rings);
      }
      if (watched[1].revents != 0) {
        accept_one(lock);
      }
    }
  }

  bool passes(const Pipe& pipe) const { return !is_cut && !pipe.abandoned && !pipe.finished; }

  // Returns when the next chunk is due.
  Clock::time_point plan(std::vector<pollfd>& watched) const {
    Clock::time_point next = Clock::now() + std::chrono::milliseconds(900);
    for (const Pipe& pipe : pipes) {
      for (std::size_t side = 0; side < 2; ++side) {
        const End& end = pipe.ends[side];
        const auto events = static_cast<short>((end.closed ? 0 : POLLIN) | (end.blocked ? POLLOUT : 0));
        watched.push_back({passes(pipe) && events != 0 ? end.socket.get() : -1, events, 0});
        if (passes(pipe) && !end.sent.empty() && !pipe.ends[1 - side].blocked) {
          next = std::min(next, end.sent.front().first);
        }
      }
    }
    return next;
  }

  void relay(const std::vector<pollfd>& watched) {
    std::size_t next = 2;
    for (Pipe& pipe : pipes) {
      for (End& end : pipe.ends) {
        if (watched[next++].revents != 0 && !end.closed) {
          end.receive(Clock::now() + delay + (jitter * std::uniform_int_distribution(0, 100)(random_) / 100));
        }
      }
      if (passes(pipe)) {
        pipe.finished = !pipe.ends[0].deliver_to(pipe.ends[1]) || !pipe.ends[1].deliver_to(pipe.ends[0]);
      }
    }
    pipes.remove_if([](const Pipe& pipe) { return pipe.finished; });
  }

  void accept_one(std::unique_lock<std::mutex>& lock) {
    Descriptor client(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    // A server that is gone can take seconds to fail, and must not hold up whoever controls the proxy.
    lock.unlock();
    Descriptor server = open_socket(server_host_, server_port_, connect);
    lock.lock();
    if (client.get() >= 0 && server.get() >= 0) {
      pipes.push_back({.ends = {End{.socket = std::move(client)}, End{.socket = std::move(server)}}});
    }
  }

  std::string server_host_;
  int server_port_;
  Descriptor listener_;
  Descriptor bell_{eventfd(0, EFD_CLOEXEC)};
  std::minstd_rand random_{std::random_device()()};
  std::mutex mutex_;
  bool stopping_ = false;
  std::thread thread_;
};

Proxy::Proxy(int server_port) : Proxy("127.0.0.1", "127.0.0.1", server_port) {}

Proxy::Proxy(const std::string& listen_host, const std::string& server_host, int server_port)
    : relay_(std::make_unique<Relay>(listen_host, server_host, server_port)) {}

Proxy::~Proxy() = default;

int Proxy::port() const { return relay_->port.number(); }

std::string Proxy::address() const { return relay_->port.address(); }

void Proxy::delay(std::chrono::microseconds each_way, std::chrono::microseconds jitter) {
  relay_->change([&](Relay& relay) {
    relay.delay = each_way;
    relay.jitter = jitter;
  });
}

void Proxy::cut() {
  relay_->change([](Relay& relay) { relay.is_cut = true; });
}

void Proxy::heal() {
  relay_->change([](Relay& relay) { relay.is_cut = false; });
}

void Proxy::abandon_connections() {
  relay_->change([](Relay& relay) { std::ranges::for_each(relay.pipes, [](Pipe& pipe) { pipe.abandoned = true; }); });
}

void Proxy::abandon_subscriptions() {
  relay_->change([](Relay& relay) {
    for (Pipe& pipe : relay.pipes) {
      pipe.abandoned = pipe.abandoned || pipe.ends[0].subscribed;
    }
  });
}

void Proxy::reset_connections() {
  relay_->change([](Relay& relay) { std::ranges::for_each(relay.pipes, [](Pipe& pipe) { pipe.finished = true; }); });
}

}  // namespace redlock::support
