#include "desk.hpp"

#include <unistd.h>

#include <boost/asio/read_until.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <charconv>
#include <memory>

namespace matching {
namespace {

namespace asio = boost::asio;
using boost::system::error_code;
using namespace std::chrono_literals;

constexpr std::string_view host = "127.0.0.1:";
constexpr std::size_t longest_order = 1024;

struct Call {
  explicit Call(tcp::socket accepted) : socket(std::move(accepted)) {}

  tcp::socket socket;
  asio::steady_timer limit{socket.get_executor(), 60s};  // A silent caller must not hold up a drain for ever.
  std::string order;
};

void answer(const std::shared_ptr<Call>& call, const std::string& reply) {
  call->limit.async_wait([call](error_code) { call->socket.close(); });
  asio::async_read_until(call->socket, asio::dynamic_buffer(call->order, longest_order), '\n',
                         [call, &reply](error_code error, std::size_t) {
                           if (!error) {
                             asio::write(call->socket, asio::buffer(reply), error);
                           }
                           call->limit.cancel();
                         });
}

}  // namespace

std::string Door::address() const { return std::string(host) + std::to_string(listener.local_endpoint().port()); }

Desk::Desk(Door& door, std::int64_t fence)
    : listener_(io_, tcp::v4(), dup(door.listener.native_handle())), reply_(std::to_string(fence) + '\n') {
  accept_next();
}

void Desk::accept_next() {
  listener_.async_accept([this](error_code error, tcp::socket socket) {
    if (!error) {
      answer(std::make_shared<Call>(std::move(socket)), reply_);
    }
    if (listener_.is_open()) {
      accept_next();
    }
  });
}

void Desk::serve_until(const std::stop_token& stop) {
  io_.restart();
  const std::stop_callback interrupt(stop, [this] { io_.stop(); });
  io_.run();
}

void Desk::drain_until(const std::stop_token& stop) {
  listener_.close();
  serve_until(stop);
}

std::optional<tcp::endpoint> parse_address(std::string_view text) {
  if (!text.starts_with(host)) {
    return std::nullopt;
  }
  std::uint16_t port = 0;
  const auto [end, error] = std::from_chars(text.begin() + host.size(), text.end(), port);
  if (error != std::errc{} || end != text.end()) {
    return std::nullopt;
  }
  return tcp::endpoint(asio::ip::address_v4::loopback(), port);
}

std::optional<std::int64_t> place_order(const tcp::endpoint& desk, std::string_view order) {
  tcp::iostream stream;
  stream.expires_after(10s);
  stream.connect(desk);
  std::int64_t fence = 0;
  // NOLINTNEXTLINE(clang-analyzer-optin.cplusplus.VirtualCall): the finding is in the destructor of Boost's stream.
  return stream << order << '\n' << std::flush && stream >> fence ? std::optional(fence) : std::nullopt;
}

}  // namespace matching
