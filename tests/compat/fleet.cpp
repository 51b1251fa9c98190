#include "fleet.hpp"

#include <csignal>
#include <fstream>
#include <iterator>
#include <sstream>

namespace redlock::compat {

std::string Caller::answer() const { return program_.says("\n") ? program_.output() : "timeout: it gave no answer"; }

::testing::AssertionResult Caller::granted() const {
  const std::string text = answer();
  return ::testing::AssertionResult(text.find(": ") == std::string::npos) << text;
}

::testing::AssertionResult Caller::busy() const {
  const std::string text = answer();
  return ::testing::AssertionResult(text.starts_with("busy: ")) << text;
}

std::string Caller::token() const {
  const std::string text = answer();
  return text.substr(0, text.find(' '));
}

std::int64_t Caller::fence() const { return std::stoll(answer().substr(token().size())); }

std::string Caller::release() {
  program_.process.signal(SIGTERM);
  if (!support::eventually([&] { return !program_.process.running(); })) {
    return "timeout";
  }
  const std::string output = program_.output();
  const std::string failure = output.substr(output.find('\n') + 1);
  const int status = program_.process.wait();
  return status != 0 && failure.empty() ? "status " + std::to_string(status) : failure.substr(0, failure.find(':'));
}

std::string Side::ask(Words words) const {
  words.insert(words.begin(), peer);
  const support::Finished finished = support::run(words, environment);
  return finished.output + (finished.status == 0 ? "" : "status " + std::to_string(finished.status));
}

support::Finished Side::run(Words words) const {
  words.insert(words.begin(), command);
  return support::run(words, environment);
}

bool has_stayed(const support::Finished& job) { return job.output.find("staying") != std::string::npos; }

::testing::AssertionResult starts_at_once(const support::Finished& job) {
  return ::testing::AssertionResult(job.status == 0 && !has_stayed(job))
         << "status " << job.status << ": " << job.output;
}

Words words_of(const std::string& text) {
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), std::istream_iterator<std::string>()};
}

std::string info_field(const support::RedisServer& node, const std::string& name) {
  const std::string info = node.command({"INFO"}).text;
  const std::size_t start = info.find("\n" + name + ":") + name.size() + 2;
  return info.substr(start, info.find('\r', start) - start);
}

bool wait_for_uptime(support::Nodes& nodes, int seconds) {
  return std::ranges::all_of(nodes, [&](const support::RedisServer& node) {
    return support::eventually([&] { return std::stoi(info_field(node, "uptime_in_seconds")) >= seconds; });
  });
}

std::vector<Pairing> pairings(int least_format) {
  std::vector<Pairing> all;
  for (Pairing pairing : one_way_pairings(least_format)) {
    all.push_back(pairing);
    pairing.old_leads = false;
    all.push_back(pairing);
  }
  return all;
}

std::vector<Pairing> one_way_pairings(int least_format) {
  std::vector<Pairing> all;
  for (const Release& release : old_releases) {
    for (const bool restricted : {false, true}) {
      if (release.format >= least_format) {
        all.push_back({.release = release, .old_leads = true, .restricted = restricted});
      }
    }
  }
  return all;
}

void PrintTo(const Pairing& pairing, std::ostream* out) {
  const std::string old = ::testing::PrintToString(pairing.release);
  *out << (pairing.old_leads ? old + "_ThenToday" : "TodayThen_" + old) << (pairing.restricted ? "_UnderItsAcl" : "");
}

// A rule is a code block that starts with ACL SETUSER.
Words Fleet::acl_rule(std::size_t number) {
  std::ifstream file(GetParam().release.source() + "/" + GetParam().release.acl_page);
  const std::string page(std::istreambuf_iterator<char>(file), {});
  std::vector<Words> rules;
  for (std::size_t at = 0; (at = page.find("\nACL SETUSER", at + 1)) != std::string::npos;) {
    rules.push_back(words_of(page.substr(at, page.find("```", at) - at)));
  }
  return rules.at(number);
}

std::string Fleet::node_list(const Words& addresses) {
  std::string variable = "REDLOCK_NODES=";
  for (const std::string& address : addresses) {
    variable += (GetParam().restricted ? "redis://locker:PASSWORD@" : "") + address + ",";
  }
  return variable;
}

void Fleet::SetUp() {
  old() = Side::of(GetParam().release, support::environment_for(nodes));
  today() = Side::of_today(support::environment_for(nodes));
  use(node_list(nodes.addresses()));
  use("REDLOCK_KEY_PREFIX=" + prefix);
  if (GetParam().restricted) {
    on_all(acl_rule(0));
  }
}

void Fleet::use(const std::string& variable) {
  one.environment.push_back(variable);
  other.environment.push_back(variable);
}

void Fleet::TearDown() {
  for (const support::RedisServer& node : nodes) {
    for (const support::RedisReply& refusal : node.command({"ACL", "LOG"}).elements) {
      ADD_FAILURE() << "the old release's ACL refused " << refusal.elements.at(7).text;
    }
  }
}

void Fleet::allow_inspection() {
  if (GetParam().restricted) {
    on_all(acl_rule(1));
  }
}

void Fleet::on_all(const Words& command) {
  for (const support::RedisServer& node : nodes) {
    const support::RedisReply reply = node.command(command);
    ASSERT_FALSE(reply.is_error()) << reply.text;
  }
}

INSTANTIATE_TEST_SUITE_P(Mixed, Fleet, ::testing::ValuesIn(pairings()), ::testing::PrintToStringParamName());

}  // namespace redlock::compat
