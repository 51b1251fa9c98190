#pragma once

// An inquiry is a series of surveys that leads to one result. It has
//   Value:       the type of that result;
//   questions(): the commands of the next survey, one entry per node;
//   hear(survey): the result, or nothing if it needs another survey.
// One that was given bad arguments asks nothing, and fails in `hear`.

#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "client/access.hpp"
#include "client/core.hpp"
#include "client/survey.hpp"

namespace redlock::client {

using Questions = std::vector<redis::Commands>;

/// Ends when the nodes that have a question have answered, so one that was given up on is not waited for again.
std::unique_ptr<SurveyCall> survey_of(Questions questions);

/// Why the node has no first reply that counts, or empty if it has.
std::string problem_with(const SurveyAnswer& answer);

/// Too few nodes answered. `problems` has one entry per node, which is empty for those that did.
Error too_few_answers(const Survey& survey, const std::vector<std::string>& problems, std::size_t quorum);

inline const protocol::Config& config_of(const Client& client) { return Access::core_of(client).config(); }

template <class Inquiry>
Result<typename Inquiry::Value> conduct(const Client& client, Inquiry&& inquiry) {
  while (true) {
    const Result<Survey> survey = Access::core_of(client).wait_for(survey_of(inquiry.questions()));
    if (!survey) {
      return tl::unexpected(survey.error());
    }
    if (auto result = inquiry.hear(*survey)) {
      return std::move(*result);
    }
  }
}

template <class Inquiry>
void conduct(const Client& client, Inquiry inquiry, Callback<Result<typename Inquiry::Value>> callback) {
  if (!callback) {
    callback = [](const Result<typename Inquiry::Value>& /*unwanted*/) {};
  }
  std::unique_ptr<SurveyCall> call = survey_of(inquiry.questions());
  Callback<Result<Survey>> go_on = [client, inquiry = std::move(inquiry),
                                    callback = std::move(callback)](const Result<Survey>& survey) mutable {
    if (!survey) {
      callback(tl::unexpected(survey.error()));
    } else if (auto result = inquiry.hear(*survey)) {
      callback(std::move(*result));
    } else {
      conduct(client, std::move(inquiry), std::move(callback));
    }
  };
  Access::core_of(client).submit(std::move(call), std::move(go_on));
}

}  // namespace redlock::client
