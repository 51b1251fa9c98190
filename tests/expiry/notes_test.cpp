// Clients whose settings could give two holders are told, and no others.

#include <unistd.h>

#include <mutex>

#include "site.hpp"

namespace redlock::support {
namespace {

/// A client that has taken a lock, and what its hooks have heard of disagreements.
class Listener {
 public:
  explicit Listener(const Options& options) : client_(open_ready(hooked(options))) {
    EXPECT_TRUE(succeeded(client_.acquire("job", {.wait = 60s})));
  }

  std::uint64_t disagreements() const { return client_.stats().disagreements; }

  std::string heard() const {
    const std::scoped_lock lock(mutex_);
    return heard_;
  }

 private:
  Options hooked(Options options) {
    options.on_event = [this](const Event& event) {
      if (event.kind == Event::Kind::disagreement) {
        hear("event for " + event.name + ": " + event.error.value().message());
      }
    };
    options.on_log = [this](LogLevel level, std::string_view line) {
      if (level == LogLevel::error && contains(line, "could both hold")) {
        hear("log: " + std::string(line));
      }
    };
    return options;
  }

  void hear(const std::string& line) {
    const std::scoped_lock lock(mutex_);
    heard_ += line + "\n";
  }

  mutable std::mutex mutex_;
  std::string heard_;
  Client client_;
};

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

class Notes : public Site {
 protected:
  // A short max_ttl makes health checks frequent.
  Notes() {
    guard_old_nodes();
    options.max_ttl = 500ms;
  }

  Options with_nodes(std::initializer_list<std::size_t> numbers) const {
    Options its = options;
    its.nodes.clear();
    for (const std::size_t node : numbers) {
      its.nodes.push_back(nodes[node].address());
    }
    return its;
  }

  /// As a client of these nodes left it that long ago.
  void leave_note_of(std::initializer_list<std::size_t> numbers, std::chrono::milliseconds age) const {
    const std::chrono::milliseconds life = long_ttl + 10min;
    std::string note = "3 " + std::to_string(long_ttl / 1ms) + " " + std::to_string(life / 1ms) + " confirmed ";
    for (const std::size_t node : numbers) {
      const std::string info = nodes[node].command({"INFO", "server"}).text;
      note += info.substr(info.find("run_id:") + 7, 12) + "=" + nodes[node].address() + ",";
    }
    note.back() = ' ';
    const auto expires = (std::chrono::system_clock::now().time_since_epoch() + life - age) / 1ms;
    for (const std::size_t node : numbers) {
      nodes[node].command({"ZADD", "__redlock__:notes", std::to_string(expires), note + "guarded"});
    }
  }

  void expect_alarm(const Options& theirs, const std::string& cause) const {
    const std::string host = host_name();
    const Listener one(options);
    {
      const Listener other(theirs);
      for (const Listener* each : {&one, &other}) {
        EXPECT_TRUE(eventually([&] { return each->disagreements() > 0; }));
        for (const std::string& words : {"event for " + host, "log: this client and clients on " + host, cause}) {
          EXPECT_TRUE(eventually([&] { return contains(each->heard(), words); })) << words << "\n" << each->heard();
        }
      }
      // A note this short-lived can lapse for a moment on a loaded machine.
      Finished doctor;
      EXPECT_TRUE(eventually([&] { return exited(doctor = redlock({"doctor"}), 78, cause); })) << doctor.output;
      EXPECT_TRUE(exited(doctor, 78, "unsafe: this client and clients on " + host));
      EXPECT_TRUE(eventually([&] { return exited(redlock({"doctor", "--json"}), 78, R"("verdict": "unsafe")"); }));
    }
    EXPECT_TRUE(eventually([&] { return one.disagreements() == 0; })) << "the alarm outlasts its cause";
  }

  /// It first lets the clients check their health a few times. Each check reads the clock twice.
  void expect_calm(const Listener& one, const Listener& other) const {
    const auto clock_readings = [&] { return nodes[1].figure("cmdstat_time:calls="); };
    const long long enough = clock_readings() + 12;
    EXPECT_TRUE(eventually([&] { return clock_readings() >= enough; }));
    EXPECT_TRUE(exited(redlock({"doctor", "--wait-ready", "60s"}), 0));
    EXPECT_EQ(one.heard() + other.heard(), "");
    EXPECT_EQ(one.disagreements() + other.disagreements(), 0);
  }
};

TEST_F(Notes, RefuseANewcomerWhoseQuorumCanMissAnothers) {
  options.max_ttl = long_ttl;
  const Client holder = open_ready(with_nodes({0, 1, 2}));
  auto lease = take(holder, "plain");
  ASSERT_TRUE(eventually([&] { return nodes[2].has("__redlock__:notes"); }));
  const std::string list = nodes[0].address() + "," + nodes[1].address() + "," + nodes[2].address();

  options = with_nodes({2, 3, 4});
  const Finished job = try_once("plain");
  EXPECT_TRUE(exited(job, 78, "quorums can miss each other"));
  EXPECT_TRUE(exited(job, 78, list));
  EXPECT_TRUE(exited(job, 78, "clients on " + host_name()));
  EXPECT_TRUE(failed_with(Client::open(options)->acquire_shared("other", {.wait = 60s}), Errc::misconfigured));

  EXPECT_EQ(nodes[2].command({"ZCARD", "__redlock__:notes"}).integer, 1) << "the newcomer left a note";
  EXPECT_TRUE(succeeded(lease->release()));
  EXPECT_TRUE(succeeded(holder.acquire("plain")));
}

TEST_F(Notes, OnlyTellAClientThatHasBeenGrantedSomething) {
  const Client client = open_ready(with_nodes({0, 1, 2}));
  ASSERT_TRUE(succeeded(client.acquire("job", {.wait = 60s})));
  leave_note_of({0, 3, 4}, 0s);
  EXPECT_TRUE(eventually([&] { return client.stats().disagreements > 0; }));
  EXPECT_TRUE(succeeded(client.acquire("job", {.wait = 60s})));
}

// The manual says to wait for max_ttl between two changes of the list, and a note lives for longer.
TEST_F(Notes, CountForOnlyMaxTtlAfterTheirClientsHaveGone) {
  options.max_ttl = long_ttl;
  leave_note_of({0, 1, 2}, long_ttl - 5min);
  EXPECT_TRUE(exited(try_once("job"), 78));
  leave_note_of({0, 1, 2}, long_ttl + 1s);
  EXPECT_TRUE(exited(try_once("job"), 0));
  EXPECT_TRUE(exited(redlock({"doctor"}), 0));
}

TEST_F(Notes, TellOfAGuardThatIsOff) {
  Options theirs = options;
  theirs.restart_guard = false;
  expect_alarm(theirs, "the restart guard is off for");
}

TEST_F(Notes, TellOfAnotherMaxTtl) {
  Options theirs = options;
  theirs.max_ttl = 600ms;
  expect_alarm(theirs, "max_ttl differs");
}

TEST_F(Notes, TellOfAnotherExpiry) {
  Options theirs = options;
  theirs.expiry = Expiry::classic;
  expect_alarm(theirs, "expiry differs");
}

TEST_F(Notes, RaiseNoAlarmBetweenConfirmedAndWatched) {
  const Listener one(options);
  options.expiry = Expiry::watched;
  expect_calm(one, Listener(options));
}

TEST_F(Notes, RaiseNoAlarmForOneNodeMore) {
  options = with_nodes({0, 1, 2, 3});
  const Listener one(options);
  expect_calm(one, Listener(with_nodes({0, 1, 2, 3, 4})));
}

TEST_F(Notes, RaiseNoAlarmForOneNodeLess) {
  options = with_nodes({0, 1, 2, 3});
  const Listener one(options);
  expect_calm(one, Listener(with_nodes({2, 1, 0})));
}

TEST_F(Notes, RaiseNoAlarmForARestartEvenUnderOtherAddresses) {
  options = with_nodes({0, 1, 2});
  Options theirs = options;
  for (std::size_t node = 0; node < 3; ++node) {
    theirs.nodes[node] = "unix://" + nodes[node].socket_path();
  }
  const Listener one(options);
  const Listener other(theirs);
  nodes[0].restart();
  expect_calm(one, other);
}

TEST_F(Notes, RaiseNoAlarmForAnOperatorWithOtherSettings) {
  const Listener one(options);
  const Listener other(options);
  for (Words words : {Words{"inspect", "job"}, {"list"}}) {
    words.insert(words.end(), {"--max-ttl", "1h", "--expiry", "classic"});
    EXPECT_TRUE(exited(redlock(words), 0));
  }
  expect_calm(one, other);
}

}  // namespace
}  // namespace redlock::support
