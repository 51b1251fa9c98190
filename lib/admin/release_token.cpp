#include <algorithm>

#include "admin/calls.hpp"
#include "base/text.hpp"

namespace redlock::admin {
namespace {

using core::Entry;

/// Inspects the name first, to learn which key has the token. A key without expiry shows none, and is never touched.
class TokenRelease final : public QueryFor<void> {
 public:
  TokenRelease(core::Dispatcher& dispatcher, std::string name, std::string token, Delay delay)
      : CallFor(dispatcher), name_(std::move(name)), token_(std::move(token)), delay_(delay) {}

 private:
  const core::Entry* entry_with_token(const Answer& answer) const {
    const auto* const page = answer.as<core::Page>();
    if (page == nullptr || !answer.problem().empty()) {
      return nullptr;
    }
    const auto found = std::ranges::find_if(page->entries, [this](const Entry& entry) {
      return entry.text == token_ && entry.type <= Entry::Type::permit;
    });
    return found == page->entries.end() ? nullptr : &*found;
  }

  std::optional<core::Command> question_for(core::Node node) override {
    if (step_ == 0) {
      return core::command::Inspect{name_};
    }
    const core::Entry* const entry = entry_with_token(answers_[node]);
    if (entry == nullptr) {
      return std::nullopt;
    }
    has_lone_record_ = has_lone_record_ || entry->record_only;
    std::vector<int> places;
    for (const Entry& each : answers_[node].as<core::Page>()->entries) {
      if (each.type == Entry::Type::permit && each.text == token_) {
        places.push_back(each.permit);
      }
    }
    // The release script finds out by itself whether a token is a reader's.
    const core::Bid bid{.kind = entry->type == Entry::Type::permit ? core::Kind::permit : core::Kind::exclusive,
                        .names = core::Names(name_),
                        .token = token_,
                        .places = std::move(places),
                        .payload = entry->payload};
    if (delay_.span.count() > 0) {
      return core::command::Shorten{
          .bid = std::make_shared<core::Bid>(bid), .ttl = delay_.span, .may_lengthen = delay_.is_exact};
    }
    return core::command::Release{.bid = std::make_shared<core::Bid>(bid)};
  }

  void on_step_ended() override {
    const auto has_reader = [this](const Answer& answer) {
      const core::Entry* const entry = entry_with_token(answer);
      return entry != nullptr && entry->type == Entry::Type::reader;
    };
    // A node that had only the record says `no`, but has removed that record. That counts as released too.
    const auto released = [this](const Answer& answer) {
      const auto* const vote = answer.as<core::Vote>();
      return answer.problem().empty() && vote != nullptr && (vote->verdict == core::Verdict::yes || has_lone_record_);
    };
    if (fail_without_quorum()) {
      return;
    }
    if (delay_.span.count() > 0 && std::ranges::any_of(answers_, has_reader)) {
      finish(Error(Errc::invalid_argument, "the token is a reader's. Release it with no delay."));
    } else if (std::ranges::any_of(answers_, released)) {
      finish();
    } else if (step_ > 0) {
      finish(Error(Errc::lost, core::quoted(name_) +
                                   " is not held with that token, so nothing was released. Inspect it "
                                   "to see who holds it now."));
    }
  }

  Result<void> take_value() override { return {}; }

  std::string name_;
  std::string token_;
  Delay delay_;
  bool has_lone_record_ = false;
};

}  // namespace

std::shared_ptr<QueryFor<void>> release_token(core::Dispatcher& dispatcher, std::string name, std::string token,
                                              Delay delay) {
  return std::make_shared<TokenRelease>(dispatcher, std::move(name), std::move(token), delay);
}

}  // namespace redlock::admin
