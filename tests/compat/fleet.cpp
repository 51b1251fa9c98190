#include "fleet.hpp"

#include <csignal>
#include <fstream>
#include <iterator>
#include <sstream>

namespace redlock::compat {
namespace {

/// The code blocks of the first release's manual that start with ACL SETUSER, word by word.
std::vector<Words> first_rules() {
  std::ifstream file(FIRST_RELEASE "/docs/security.md");
  const std::string page(std::istreambuf_iterator<char>(file), {});
  std::vector<Words> rules;
  for (std::size_t at = 0; (at = page.find("\nACL SETUSER", at + 1)) != std::string::npos;) {
    std::istringstream block(page.substr(at, page.find("```", at) - at));
    rules.emplace_back(std::istream_iterator<std::string>(block), std::istream_iterator<std::string>());
  }
  return rules;
}

}  // namespace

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

void PrintTo(const Pairing& pairing, std::ostream* out) {
  *out << (pairing.first_leads ? "FirstThenToday" : "TodayThenFirst") << (pairing.restricted ? "UnderTheFirstAcl" : "");
}

void Fleet::SetUp() {
  std::string addresses;
  for (const std::string& address : nodes.addresses()) {
    addresses += (GetParam().restricted ? "redis://locker:PASSWORD@" : "") + address + ",";
  }
  Words environment = support::environment_for(nodes);
  environment.insert(environment.end(), {"REDLOCK_NODES=" + addresses, "REDLOCK_KEY_PREFIX=" + prefix});
  one = {.peer = GetParam().first_leads ? FIRST_PEER : TODAYS_PEER, .environment = environment};
  other = {.peer = GetParam().first_leads ? TODAYS_PEER : FIRST_PEER, .environment = environment};
  if (GetParam().restricted) {
    on_all(first_rules().at(0));
  }
}

void Fleet::TearDown() {
  for (const support::RedisServer& node : nodes) {
    for (const support::RedisReply& refusal : node.command({"ACL", "LOG"}).elements) {
      ADD_FAILURE() << "the first release's ACL refused " << refusal.elements.at(7).text;
    }
  }
}

void Fleet::allow_inspection() {
  if (GetParam().restricted) {
    on_all(first_rules().at(1));
  }
}

void Fleet::on_all(const Words& command) {
  for (const support::RedisServer& node : nodes) {
    const support::RedisReply reply = node.command(command);
    ASSERT_FALSE(reply.is_error()) << reply.text;
  }
}

INSTANTIATE_TEST_SUITE_P(Mixed, Fleet, ::testing::ValuesIn(pairings), ::testing::PrintToStringParamName());

}  // namespace redlock::compat
