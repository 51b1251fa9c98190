// Two threads move money between two accounts, in opposite directions, with no deadlock. Set REDLOCK_NODES first.

#include <atomic>
#include <future>
#include <iostream>
#include <redlock/redlock.hpp>

using namespace std::chrono_literals;

namespace {

/// Stands for a row in a database: each read and each write is atomic, but a transfer is not.
struct Account {
  std::string name;
  std::atomic<int> balance;
};

redlock::Result<void> transfer(const redlock::Client& client, Account& from, Account& to, int amount) {
  auto lease = client.acquire_all({from.name, to.name}, {.wait = 30s});
  if (!lease) {
    return tl::unexpected(lease.error());
  }
  from.balance = from.balance - amount;
  to.balance = to.balance + amount;
  return lease->release();
}

bool transfer_often(const redlock::Client& client, Account& from, Account& to, int amount) {
  for (int i = 0; i < 20; ++i) {
    if (const auto done = transfer(client, from, to, amount); !done) {
      std::cerr << done.error().message() << '\n';
      return false;
    }
  }
  return true;
}

}  // namespace

int main() {
  const auto client = redlock::Options::from_env().and_then(redlock::Client::open);
  if (!client) {
    std::cerr << client.error().message() << '\n';
    return 1;
  }
  Account checking{.name = "account:checking", .balance = 1000};
  Account savings{.name = "account:savings", .balance = 1000};
  auto saved = std::async(std::launch::async, [&] { return transfer_often(*client, checking, savings, 10); });
  const bool withdrawn = transfer_often(*client, savings, checking, 3);
  if (!saved.get() || !withdrawn) {
    return 1;
  }
  std::cout << "checking " << checking.balance << ", savings " << savings.balance << '\n';
}
