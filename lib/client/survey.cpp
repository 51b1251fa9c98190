#include "client/survey.hpp"

#include <utility>

#include "client/driver.hpp"

namespace redlock::client {

SurveyCall::SurveyCall(std::vector<redis::Commands> commands, Enough enough)
    : commands_(std::move(commands)), enough_(std::move(enough)) {
  progress_->answers.resize(commands_.size());
}

void SurveyCall::start(Driver& driver) {
  deadline_ = driver.now() + driver.engine().config().node_timeout;
  driver.poll_each_turn(id);
}

protocol::Instant SurveyCall::poll(Driver& driver) {
  for (protocol::Node node = 0; node < commands_.size(); ++node) {
    progress_->answers[node].status = driver.engine().status(node);
    if (!asked_.has(node) && progress_->answers[node].status.state != NodeState::connecting) {
      ask(driver, node);
    }
  }
  if (progress_->settled.size() < commands_.size() && driver.now() < deadline_ &&
      !(enough_ && enough_(progress_->answers))) {
    return deadline_;
  }
  result_ = progress_->answers;
  driver.finish(id);
  return protocol::never;
}

void SurveyCall::ask(Driver& driver, protocol::Node node) {
  asked_.add(node);
  if (commands_[node].empty() || progress_->answers[node].status.state == NodeState::behind) {
    progress_->settled.add(node);
    return;
  }
  Transport& transport = driver.transport();
  transport.ask(
      node, commands_[node],
      [progress = progress_, node, &transport, asked_at = transport.now()](std::vector<redis::Value> replies) {
        SurveyAnswer& answer = progress->answers[node];
        answer.replies = std::move(replies);
        answer.round_trip = std::chrono::ceil<std::chrono::microseconds>(transport.now() - asked_at);
        answer.answered_at = std::chrono::system_clock::now();
        progress->settled.add(node);
      });
}

void SurveyCall::deliver() { callback(error ? tl::unexpected(std::move(*error)) : Result<Survey>(std::move(result_))); }

}  // namespace redlock::client
