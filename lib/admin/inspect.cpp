#include <algorithm>
#include <iterator>

#include "admin/calls.hpp"
#include "admin/report.hpp"

namespace redlock::admin {
namespace {

class Inspection final : public QueryFor<LockReport> {
 public:
  Inspection(core::Dispatcher& dispatcher, std::string name) : CallFor(dispatcher), name_(std::move(name)) {}

 private:
  std::optional<core::Command> question_for(core::Node /*node*/) override { return core::command::Inspect{name_}; }
  void on_step_ended() override { finish(); }

  Result<LockReport> take_value() override {
    std::vector<NodeView> views;
    std::ranges::transform(answers_, std::back_inserter(views), view_of);
    LockReport report = report_on(name_, views, quorum_);
    report.nodes = std::move(views);
    return report;
  }

  std::string name_;
};

}  // namespace

std::shared_ptr<QueryFor<LockReport>> inspect(core::Dispatcher& dispatcher, std::string name) {
  return std::make_shared<Inspection>(dispatcher, std::move(name));
}

}  // namespace redlock::admin
