#include <algorithm>
#include <iterator>

#include "admin/calls.hpp"
#include "admin/report.hpp"

namespace redlock::admin {
namespace {

class Inspection final : public QueryFor<LockReport> {
 public:
  explicit Inspection(std::string name) : name_(std::move(name)) {}

 private:
  std::optional<core::Command> question_for(core::Node /*node*/) override { return about(name_, core::Op::inspect); }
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

std::shared_ptr<QueryFor<LockReport>> inspect(std::string name) {
  return std::make_shared<Inspection>(std::move(name));
}

}  // namespace redlock::admin
