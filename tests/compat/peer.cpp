// A user of the library. It is compiled against each release, and under FIRST_API it keeps to what the first has.
//   hold KIND NAME WAIT    prints "TOKEN FENCE" once it is granted, and releases at SIGTERM
//   count KIND FILE LABEL  until SIGTERM, counts the lines of FILE under a lock and appends "COUNT LABEL FENCE"
//   detach KIND NAME       prints "HANDLE FENCE". The kind `adopted` takes that handle for its name.
//   inspect NAME, list PREFIX, free NAME TOKEN, leader NAME, metrics
// A call that fails prints the name of its code, and ends the program with status 1.

#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include <algorithm>
#include <csignal>
#include <fstream>
#include <iostream>
#include <iterator>
#include <mutex>
#include <redlock/inspect.hpp>
#include <redlock/prometheus.hpp>
#include <redlock/redlock.hpp>
#include <thread>

namespace {

using namespace std::chrono_literals;
using redlock::Client;
using redlock::Result;
using Work = std::function<void(const std::string& token, std::int64_t fence)>;

template <class T>
T checked(Result<T> result) {
  if (!result) {
    throw std::system_error(result.error().code(), result.error().message());
  }
  if constexpr (!std::is_void_v<T>) {
    return std::move(*result);
  }
}

sigset_t sigterm() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  return signals;
}

bool told_to_stop() {
  const sigset_t signals = sigterm();
  const timespec patience{.tv_sec = 0, .tv_nsec = 5'000'000};
  return sigtimedwait(&signals, nullptr, &patience) == SIGTERM;
}

Result<redlock::Lease> acquire(const Client& client, const std::string& kind, const std::string& name,
                               std::chrono::milliseconds wait) {
  if (kind == "plain" || kind == "waiting" || kind == "fenced") {
    return client.acquire(name, {.wait = wait, .fenced = kind == "fenced"});
  }
  if (kind == "several") {
    return client.acquire_all({"also:" + name, name}, {.wait = wait, .fenced = true});
  }
  if (kind == "shared") {
    return client.acquire_shared(name, {.wait = wait});
  }
  if (kind == "permit" || kind == "permit-of-two") {
    return client.acquire_permit(name, kind == "permit" ? 1 : 2, {.wait = wait});
  }
#ifndef FIRST_API
  if (kind == "both-permits") {
    return client.acquire_permits(name, 2, 2, {.wait = wait});
  }
  if (kind == "downgraded") {
    return checked(client.acquire(name, {.wait = wait})).downgrade();
  }
  if (kind == "adopted") {
    return client.adopt(name, {.wait = wait});
  }
#endif
  throw std::invalid_argument("there is no kind " + kind);
}

void with_lock(const Client& client, const std::string& kind, const std::string& name, std::chrono::milliseconds wait,
               const Work& work) {
  // For the three kinds that always wait, no wait would mean another kind, or no limit.
  const std::chrono::milliseconds some_wait = std::max(wait, 20ms);
  if (kind == "mutex") {
    redlock::Mutex mutex(client, name, {.wait = some_wait});
    const std::scoped_lock lock(mutex);
    work(mutex.lease()->token(), 0);
  } else if (kind == "election") {
    redlock::Term term = checked(redlock::Election(client, name, {.wait = some_wait}).campaign());
    work(term.token(), term.fence());
    checked(term.resign());
  } else {
    redlock::Lease lease = checked(acquire(client, kind, name, kind == "waiting" ? some_wait : wait));
    work(lease.token(), lease.fence().value_or(0));
    checked(lease.release());
  }
}

void hold(const std::string& token, std::int64_t fence) {
  std::cout << token + " " + std::to_string(fence) + "\n";
  while (!told_to_stop()) {
  }
}

std::ptrdiff_t count_lines(const std::string& path) {
  std::ifstream file(path);
  return std::count(std::istreambuf_iterator<char>(file), {}, '\n');
}

void count(const Client& client, const std::string& kind, const std::string& path, const std::string& label) {
  const auto update = [&](const std::string&, std::int64_t fence) {
    const std::ptrdiff_t lines = count_lines(path);
    std::this_thread::sleep_for(1ms);  // This gives a second holder the time to do harm.
    if (kind != "shared") {
      std::ofstream(path, std::ios::app) << lines << ' ' << label << ' ' << fence << '\n';
    } else if (count_lines(path) != lines) {
      throw std::runtime_error("the file changed under a reader");
    }
  };
  while (!told_to_stop()) {
    try {
      with_lock(client, kind, "counter", kind == "plain" ? 0s : 60s, update);
    } catch (const std::system_error& error) {
      if (kind != "plain" || error.code() != redlock::Errc::busy) {
        throw;
      }
    }
  }
}

void print(const redlock::LockReport& report) {
  using Kind = redlock::Holder::Kind;
  std::cout << report.name << ' ' << to_string(report.state);
  for (const redlock::Holder& holder : report.holders) {
    const char* const unless_shared = holder.kind == Kind::permit ? "permit" : "exclusive";
    std::cout << ' ' << (holder.kind == Kind::shared ? "shared" : unless_shared) << ' ' << holder.token << ' '
              << (holder.owner ? holder.owner->pid : 0);
  }
  for (const redlock::Waiter& waiter : report.waiters) {
    std::cout << (waiter.shared ? " reader-waits" : " writer-waits");
  }
  std::cout << '\n';
}

void act(const Client& client, const std::vector<std::string>& words) {
  const std::string& action = words.at(0);
  if (action == "hold") {
    with_lock(client, words.at(1), words.at(2), checked(redlock::parse_duration(words.at(3))), hold);
  } else if (action == "count") {
    count(client, words.at(1), words.at(2), words.at(3));
#ifndef FIRST_API
  } else if (action == "detach") {
    redlock::Lease lease = checked(acquire(client, words.at(1), words.at(2), 0s));
    const std::int64_t fence = lease.fence().value_or(0);
    std::cout << checked(lease.detach()) << ' ' << fence << '\n';
#endif
  } else if (action == "inspect") {
    print(checked(redlock::inspect(client, words.at(1))));
  } else if (action == "list") {
    std::ranges::for_each(checked(redlock::list_locks(client, words.at(1))), print);
  } else if (action == "free") {
    checked(redlock::release_token(client, words.at(1), words.at(2)));
  } else if (action == "leader") {
    const auto leader = checked(redlock::Election(client, words.at(1)).leader());
    std::cout << (leader ? leader->token + " " + std::to_string(leader->pid) : "nobody") << '\n';
  } else if (action == "metrics") {
    std::cout << prometheus::TextSerializer().Serialize(checked(redlock::prometheus_collector(client))->Collect());
  } else {
    throw std::invalid_argument("there is no action " + action);
  }
}

}  // namespace

int main(int argc, char** argv) try {
  std::cout << std::unitbuf;
  const sigset_t signals = sigterm();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  const Client client = checked(redlock::Options::from_env().and_then(Client::open));
  checked(client.wait_ready(30s));
  act(client, {argv + 1, argv + argc});
} catch (const std::system_error& error) {
  const bool is_ours = error.code().category() == make_error_code(redlock::Errc::busy).category();
  std::cerr << std::string(is_ours ? to_string(static_cast<redlock::Errc>(error.code().value())) : "system") + ": " +
                   error.what() + "\n";
  return 1;
} catch (const std::exception& error) {
  std::cerr << std::string("error: ") + error.what() + "\n";
  return 1;
}
