// An HTTP service on one libevent loop, which never blocks. Set REDLOCK_NODES first.
//   example_order_service PORT
//   curl -X POST http://127.0.0.1:PORT/orders/42
// It answers 200 with the fence, 409 if the order stays locked, and 503 if the nodes cannot say.

#include <event2/buffer.h>
#include <event2/http.h>
#include <event2/thread.h>

#include <charconv>
#include <csignal>
#include <iostream>
#include <redlock/redlock.hpp>

#include "loop_executor.hpp"

using namespace std::chrono_literals;

namespace {

int status_for(redlock::Errc code) {
  switch (code) {
    case redlock::Errc::busy:
      return 409;
    case redlock::Errc::invalid_argument:
      return HTTP_BADREQUEST;
    default:
      return HTTP_SERVUNAVAIL;
  }
}

class OrderService {
 public:
  OrderService(event_base* loop, const redlock::Client& client) : loop_(loop), client_(client) {}

  void handle(evhttp_request* request) {
    constexpr std::string_view route = "/orders/";
    const std::string path = evhttp_request_get_uri(request);
    ++open_requests_;
    if (!path.starts_with(route) || path == route) {
      reply(request, HTTP_NOTFOUND, "try POST /orders/42");
      return;
    }
    const redlock::LockOptions options{.ttl = 10s, .wait = 1s, .fenced = true, .stop = shutdown_.get_token()};
    client_.async_acquire("order:" + path.substr(route.size()), options,
                          [this, request](redlock::Result<redlock::Lease> lease) {
                            if (lease) {
                              settle(request, std::move(*lease));
                            } else {
                              reply(request, status_for(lease.error().code()), lease.error().message());
                            }
                          });
  }

  /// Cancels the waits, and ends the loop once every request has its answer.
  void shut_down() {
    shutdown_.request_stop();
    exit_if_done();
  }

 private:
  // The write to the order's row goes here, with the fence. The lease is then released without blocking.
  void settle(evhttp_request* request, redlock::Lease lease) {
    reply(request, HTTP_OK, "settled with fence " + std::to_string(lease.fence().value()));
  }

  void reply(evhttp_request* request, int status, const std::string& line) {
    evhttp_add_header(evhttp_request_get_output_headers(request), "Content-Type", "text/plain");
    evbuffer_add_printf(evhttp_request_get_output_buffer(request), "%s\n", line.c_str());
    evhttp_send_reply(request, status, nullptr, nullptr);
    --open_requests_;
    exit_if_done();
  }

  void exit_if_done() {
    if (shutdown_.stop_requested() && open_requests_ == 0) {
      constexpr timeval time_to_write_replies{.tv_sec = 0, .tv_usec = 100'000};
      event_base_loopexit(loop_, &time_to_write_replies);
    }
  }

  event_base* loop_;
  redlock::Client client_;
  std::stop_source shutdown_;
  int open_requests_ = 0;
};

int serve(event_base* loop, OrderService& service, std::uint16_t port) {
  const std::unique_ptr<evhttp, decltype(&evhttp_free)> http(evhttp_new(loop), evhttp_free);
  evhttp_set_allowed_methods(http.get(), EVHTTP_REQ_POST);
  evhttp_set_max_headers_size(http.get(), 8192);
  evhttp_set_max_body_size(http.get(), 8192);
  evhttp_set_gencb(
      http.get(), [](evhttp_request* request, void* self) { static_cast<OrderService*>(self)->handle(request); },
      &service);
  if (evhttp_bind_socket(http.get(), "127.0.0.1", port) != 0) {
    std::cerr << "cannot listen on port " << port << ". Choose another.\n";
    return 1;
  }
  const auto shut_down = [](evutil_socket_t, short, void* self) { static_cast<OrderService*>(self)->shut_down(); };
  const std::unique_ptr<event, decltype(&event_free)> on_sigterm(evsignal_new(loop, SIGTERM, shut_down, &service),
                                                                 event_free);
  event_add(on_sigterm.get(), nullptr);
  std::cout << "listening\n" << std::flush;
  return event_base_dispatch(loop);
}

}  // namespace

int main(int count, char** words) {
  const std::string_view argument = count == 2 ? words[1] : "";
  std::uint16_t port = 0;
  if (std::from_chars(argument.begin(), argument.end(), port).ptr != argument.end() || port == 0) {
    std::cerr << "usage: example_order_service PORT\n";
    return 64;
  }
  std::signal(SIGPIPE, SIG_IGN);
  evthread_use_pthreads();
  const std::unique_ptr<event_base, decltype(&event_base_free)> loop(event_base_new(), event_base_free);

  LoopExecutor executor(loop.get());  // Before the client, so that it is destroyed after it.
  const auto client = redlock::Options::from_env().and_then([&](redlock::Options options) {
    options.executor = [&executor](std::function<void()> task) { executor.post(std::move(task)); };
    return redlock::Client::open(options);
  });
  if (!client) {
    std::cerr << client.error().message() << '\n';
    return 1;
  }
  OrderService service(loop.get(), *client);
  return serve(loop.get(), service, port);
}
