// Three payments on one account, on a single Boost.Asio thread that never blocks. Set REDLOCK_NODES first.

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <iostream>
#include <redlock/redlock.hpp>

using namespace std::chrono_literals;
namespace asio = boost::asio;

namespace {

class Payment : public std::enable_shared_from_this<Payment> {
 public:
  Payment(asio::io_context& io, int number, int& paid)
      : work_(io.get_executor()), bank_(io), number_(number), paid_(paid) {}

  void start(const redlock::Client& client) {
    client.async_acquire("account:42", {.wait = 30s},
                         [self = shared_from_this()](redlock::Result<redlock::Lease> lease) {
                           if (lease) {
                             self->call_bank(std::move(*lease));
                           } else {
                             std::cerr << lease.error().message() << '\n';
                           }
                         });
  }

 private:
  // The handler owns the lease, which is renewed meanwhile and released with it.
  void call_bank(redlock::Lease lease) {
    std::cout << "payment " << number_ << " starts\n";
    bank_.expires_after(10ms);
    bank_.async_wait([self = shared_from_this(), lease = std::move(lease)](boost::system::error_code) {
      std::cout << "payment " << self->number_ << (lease.valid() ? " ends\n" : " lost its lock\n");
      self->paid_ += lease.valid() ? 1 : 0;
    });
  }

  // Asio cannot see a pending acquire, and would otherwise run out of work.
  asio::executor_work_guard<asio::io_context::executor_type> work_;
  asio::steady_timer bank_;
  int number_;
  int& paid_;
};

}  // namespace

int main() try {
  asio::io_context io;
  const auto client = redlock::Options::from_env().and_then([&](redlock::Options options) {
    options.executor = [&io](std::function<void()> task) { asio::post(io, std::move(task)); };
    return redlock::Client::open(options);
  });
  if (!client) {
    std::cerr << client.error().message() << '\n';
    return 1;
  }
  int paid = 0;
  for (int number = 1; number <= 3; ++number) {
    std::make_shared<Payment>(io, number, paid)->start(*client);
  }
  io.run();
  return paid == 3 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
