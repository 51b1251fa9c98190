#include <algorithm>
#include <map>

#include "admin/calls.hpp"
#include "admin/report.hpp"

namespace redlock::admin {
namespace {

using core::Node;

constexpr std::size_t max_listed_names = 100'000;
constexpr std::size_t max_bytes_per_node = std::size_t{64} << 20;

Error too_many_names() {
  return {Errc::invalid_argument, "over 100000 names match, or over 64 MiB of them. Give a longer prefix."};
}

/// Each step reads one more page from every node whose walk has not ended.
class Listing final : public QueryFor<std::vector<LockReport>> {
 public:
  Listing(core::Dispatcher& dispatcher, std::string prefix) : CallFor(dispatcher), prefix_(std::move(prefix)) {}

 private:
  struct Walk {
    std::vector<core::Entry> entries;
    std::size_t bytes = 0;
    std::string cursor;  ///< After the first step, it is empty if the walk is over.
  };

  std::optional<core::Command> question_for(Node node) override {
    walks_.resize(answers_.size());
    began_ = std::min(began_, now());
    const core::command::Scan scan{.prefix = prefix_, .cursor = walks_[node].cursor};
    return step_ == 0 || !scan.cursor.empty() ? std::optional<core::Command>(scan) : std::nullopt;
  }

  void on_step_ended() override {
    std::size_t complete = 0;
    bool goes_on = false;
    for (Node node = 0; node < walks_.size(); ++node) {
      if (step_ == 0 || !walks_[node].cursor.empty()) {
        take_page(walks_[node], answers_[node]);
      }
      goes_on = goes_on || !walks_[node].cursor.empty();
      complete += walks_[node].cursor.empty() && answers_[node].problem().empty() ? 1U : 0U;
    }
    // A faulty node's SCAN may never end. So once a quorum has been read, the others get three times the time that this
    // took.
    if (quorum_.is_met_by(complete) && give_up_at_ == core::never) {
      give_up_at_ = now() + (3 * (now() - began_)) + config().node_timeout;
      last_step_ = std::min(last_step_, (4 * step_) + 1000);
    }
    if (quorum_.is_ruled_out_by(too_large_)) {
      finish(too_many_names());
    } else if (!fail_without_quorum() && !goes_on) {
      finish();
    }
  }

  void take_page(Walk& walk, Answer& answer) {
    if (answer.problem().empty()) {
      const auto& page = *answer.as<core::Page>();
      walk.cursor = page.cursor;
      for (const core::Entry& entry : page.entries) {
        if (entry.type != core::Entry::Type::data) {
          walk.entries.push_back(entry);
          walk.bytes += sizeof entry + entry.name.size() + entry.text.size() + entry.payload.size();
        }
      }
      if (walk.bytes > max_bytes_per_node) {
        ++too_large_;
        answer.reply = core::Failure{.cause = "over 64 MiB of its names match"};
      } else if (!walk.cursor.empty() && (step_ >= last_step_ || now() >= give_up_at_)) {
        answer.reply = core::Failure{.cause = "its SCAN does not end"};
      }
    }
    if (!answer.problem().empty()) {
      walk = {};
    }
  }

  Result<Value> take_value() override {
    std::map<std::string_view, std::vector<std::pair<Node, const core::Entry*>>> by_name;
    std::vector<NodeView> views;
    for (Node node = 0; node < walks_.size(); ++node) {
      views.push_back({.status = answers_[node].status, .problem = answers_[node].problem()});
      for (const core::Entry& entry : walks_[node].entries) {
        by_name[entry.name].emplace_back(node, &entry);
      }
    }
    if (by_name.size() > max_listed_names) {
      return tl::unexpected(too_many_names());
    }
    Value reports;
    for (const auto& [name, entries] : by_name) {
      for (const auto& [node, entry] : entries) {
        add_to(views[node], *entry);
      }
      reports.push_back(report_on(std::string(name), views, quorum_));
      for (NodeView& view : views) {
        view.holders.clear();
      }
    }
    return reports;
  }

  std::string prefix_;
  std::vector<Walk> walks_;
  std::size_t too_large_ = 0;
  core::Instant began_ = core::never;
  core::Instant give_up_at_ = core::never;
  std::size_t last_step_ = 200'000;  ///< The limit on pages per node, enough for 100 million keys.
};

}  // namespace

std::shared_ptr<QueryFor<std::vector<LockReport>>> list_locks(core::Dispatcher& dispatcher, std::string prefix) {
  return std::make_shared<Listing>(dispatcher, std::move(prefix));
}

}  // namespace redlock::admin
