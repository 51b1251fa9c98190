// How an expiry is chosen, and what each costs.

#include "site.hpp"

namespace redlock::support {
namespace {

class Choosing : public Site {
 protected:
  Choosing() : Site(1) {}

  /// Runs a job by flag and by variable. It adds their notes, which name the expiry in force, to their output.
  std::array<Finished, 2> choose(const std::string& word) const {
    const auto job = [&](Words words, const std::string& variable) {
      on_all({"FLUSHALL"});
      words.insert(words.begin(), {"env", "REDLOCK_EXPIRY=" + variable, REDLOCK_COMMAND, "run", "job"});
      words.insert(words.end(), {"--", "true"});
      Finished finished = run(words, environment());
      for (const RedisReply& note : nodes[0].command({"ZRANGE", "__redlock__:notes", "0", "-1"}).elements) {
        finished.output += note.text;
      }
      return finished;
    };
    return {job({"--expiry", word}, "confirmed"), job({}, word)};
  }
};

TEST_F(Choosing, TakesSpacesAndAnyLetterCase) {
  for (const auto& [word, meaning] :
       {std::pair{" Watched ", " watched "}, {"CLASSIC\n", " classic "}, {"\tconFirmed", " confirmed "}}) {
    for (const Finished& finished : choose(word)) {
      EXPECT_TRUE(exited(finished, 0, meaning));
    }
  }
}

TEST_F(Choosing, RefusesOtherWords) {
  for (const std::string word : {"watch", "1", "classic,watched", "con firmed"}) {
    const auto [by_flag, by_variable] = choose(word);
    EXPECT_TRUE(exited(by_flag, 64, "--expiry"));
    EXPECT_TRUE(exited(by_variable, 64, "REDLOCK_EXPIRY"));
    for (const Finished& finished : {by_flag, by_variable}) {
      EXPECT_TRUE(exited(finished, 64, '"' + word + "\" is no kind of expiry. Write classic, confirmed or watched."));
    }
  }
}

class FreeName : public SiteInMode {
 protected:
  FreeName() : SiteInMode(1) {}
};

// A second round trip would be a second read on the node. Other traffic only adds reads, so one clean try is proof.
TEST_P(FreeName, CostsOneRoundTrip) {
  options.restart_guard = true;
  options.max_ttl = 300ms;
  const Client client = open();
  RedisClient node = nodes[0].connect();
  const auto reads = [&] { return figure_in(node.command({"INFO", "stats"}).text, "total_reads_processed:"); };
  for (const char* kind : lock_kinds) {
    EXPECT_TRUE(eventually([&] {
      const long long before = reads();
      auto lease = take(client, kind, {});
      const long long cost = reads() - before - 1;
      return lease && lease->release() && cost == 1;
    })) << kind;
  }
}

INSTANTIATE_TEST_SUITE_P(Each, FreeName, ::testing::ValuesIn(all_modes));

}  // namespace
}  // namespace redlock::support
