#include "redlock/inspect.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "client/inquiry.hpp"
#include "client/sighting.hpp"
#include "client/validate.hpp"

namespace redlock {
namespace client {
namespace {

using protocol::Config;
using protocol::Node;

std::vector<Holder> merge_holders(const std::vector<NodeView>& views, std::size_t quorum) {
  // By node, since SCAN can return a key twice.
  std::map<std::tuple<Holder::Kind, int, std::string_view>, std::map<Node, const Holder*>> copies;
  for (Node node = 0; node < views.size(); ++node) {
    for (const Holder& holder : views[node].holders) {
      copies[{holder.kind, holder.permit, holder.token}][node] = &holder;
    }
  }
  std::vector<Holder> holders;
  for (const auto& [identity, on_nodes] : copies) {
    std::vector<std::chrono::milliseconds> times;
    for (const auto& [node, copy] : on_nodes) {
      times.push_back(copy->time_left);
    }
    std::ranges::sort(times, std::greater{});
    Holder& holder = holders.emplace_back(*on_nodes.begin()->second);
    holder.nodes = times.size();
    // A lock lasts as long as a quorum has it.
    holder.time_left = times[times.size() >= quorum ? quorum - 1 : 0];
  }
  std::ranges::sort(holders, [](const Holder& a, const Holder& b) {
    return std::tie(b.nodes, a.kind, a.permit, a.token) < std::tie(a.nodes, b.kind, b.permit, b.token);
  });
  return holders;
}

std::vector<Waiter> merge_waiters(const std::vector<NodeView>& views) {
  std::set<std::pair<std::chrono::system_clock::time_point, bool>> places;
  for (const NodeView& view : views) {
    for (const Waiter& waiter : view.waiters) {
      places.emplace(waiter.since, waiter.shared);
    }
  }
  std::vector<Waiter> waiters;
  waiters.reserve(places.size());
  for (const auto& [since, shared] : places) {
    waiters.push_back({.shared = shared, .since = since});
  }
  return waiters;
}

LockState judge(const LockReport& report, const std::vector<NodeView>& views) {
  const auto is_quorum = [&](auto condition) {
    return std::cmp_greater_equal(std::ranges::count_if(views, condition), report.quorum);
  };
  // A guarded node may have forgotten the lock, so its lack of a key says nothing.
  const auto counts = [](const NodeView& view) {
    return view.problem.empty() && view.status.state == NodeState::voting;
  };
  if (!report.holders.empty() && report.holders.front().nodes >= report.quorum) {
    return LockState::held;
  }
  if (!is_quorum([](const NodeView& view) { return !view.has_data; })) {
    return LockState::data;
  }
  if (is_quorum([&](const NodeView& view) { return counts(view) && view.holders.empty() && !view.has_data; })) {
    return LockState::free;
  }
  return is_quorum(counts) ? LockState::partial : LockState::unknown;
}

LockReport report_on(std::string name, const std::vector<NodeView>& views, const Config& config) {
  LockReport report{.name = std::move(name),
                    .quorum = config.quorum(),
                    .holders = merge_holders(views, config.quorum()),
                    .waiters = merge_waiters(views)};
  report.state = judge(report, views);
  return report;
}

class Inspection {
 public:
  using Value = LockReport;

  Inspection(const Config& config, std::string_view name) : config_(config), name_(name), checked_(check_name(name)) {}

  Questions questions() const {
    return {config_.nodes.size(), checked_ ? redis::Commands{look_command(config_, name_)} : redis::Commands{}};
  }

  std::optional<Result<Value>> hear(const Survey& survey) const {
    return checked_.map([&] {
      std::vector<NodeView> views(survey.size());
      std::ranges::transform(survey, views.begin(), view_of);
      LockReport report = report_on(name_, views, config_);
      report.nodes = std::move(views);
      return report;
    });
  }

 private:
  const Config& config_;
  std::string name_;
  Result<void> checked_;
};

class Listing {
 public:
  using Value = std::vector<LockReport>;

  Listing(const Config& config, std::string_view prefix)
      : config_(config), prefix_(prefix), cursors_(config.nodes.size(), "0"), problems_(config.nodes.size()) {}

  Questions questions() const {
    Questions questions(cursors_.size());
    for (Node node = 0; node < cursors_.size(); ++node) {
      if (!cursors_[node].empty()) {
        questions[node] = {scan_command(config_, prefix_, cursors_[node])};
      }
    }
    return questions;
  }

  std::optional<Result<Value>> hear(const Survey& survey) {
    for (Node node = 0; node < cursors_.size(); ++node) {
      if (!std::exchange(cursors_[node], {}).empty()) {
        take_page(node, survey[node]);
      }
    }
    if (std::cmp_less(std::ranges::count(problems_, ""), config_.quorum())) {
      return tl::unexpected(too_few_answers(survey, problems_, config_.quorum()));
    }
    if (holders_.size() > max_names) {
      return tl::unexpected(
          Error(Errc::invalid_argument, fmt::format("over {} names match. Give a longer prefix.", max_names)));
    }
    if (std::ranges::all_of(cursors_, &std::string::empty)) {
      return reports(survey);
    }
    return std::nullopt;
  }

 private:
  static constexpr std::size_t max_names = 100'000;

  void take_page(Node node, const SurveyAnswer& answer) {
    problems_[node] = problem_with(answer);
    if (!problems_[node].empty() || answer.replies.front().elements.empty()) {
      return;
    }
    const std::vector<redis::Value>& rows = answer.replies.front().elements;
    cursors_[node] = rows.front().text == "0" ? "" : rows.front().text;
    for (std::size_t row = 1; row < rows.size(); ++row) {
      if (std::optional<Sighting> sighting = Sighting::parse(rows[row].text); sighting && sighting->holder) {
        holders_[sighting->name].emplace_back(node, std::move(*sighting->holder));
      }
    }
  }

  Value reports(const Survey& survey) {
    std::vector<NodeView> views;
    views.reserve(survey.size());
    for (Node node = 0; node < survey.size(); ++node) {
      views.push_back({.status = survey[node].status, .problem = problems_[node]});
    }
    Value reports;
    for (auto& [name, holders] : holders_) {
      for (auto& [node, holder] : holders) {
        views[node].holders.push_back(std::move(holder));
      }
      reports.push_back(report_on(name, views, config_));
      for (NodeView& view : views) {
        view.holders.clear();
      }
    }
    return reports;
  }

  const Config& config_;
  std::string prefix_;
  std::vector<std::string> cursors_;  ///< Empty once a node's walk has ended.
  std::vector<std::string> problems_;
  std::map<std::string, std::vector<std::pair<Node, Holder>>> holders_;
};

}  // namespace
}  // namespace client

Result<LockReport> inspect(const Client& client, std::string_view name) {
  return client::conduct(client, client::Inspection(client::config_of(client), name));
}

void async_inspect(const Client& client, std::string_view name, Callback<Result<LockReport>> callback) {
  client::conduct(client, client::Inspection(client::config_of(client), name), std::move(callback));
}

Result<std::vector<LockReport>> list_locks(const Client& client, std::string_view prefix) {
  return client::conduct(client, client::Listing(client::config_of(client), prefix));
}

void async_list_locks(const Client& client, std::string_view prefix,
                      Callback<Result<std::vector<LockReport>>> callback) {
  client::conduct(client, client::Listing(client::config_of(client), prefix), std::move(callback));
}

}  // namespace redlock
