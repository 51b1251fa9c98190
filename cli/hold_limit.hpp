#pragma once

#include <future>
#include <memory>
#include <optional>
#include <string>

#include "arguments.hpp"

namespace redlock::cli {

/// Tells whether it was `--max-hold` that ended the lease. Only the client's events say so.
class HoldLimit {
 public:
  explicit HoldLimit(std::optional<Millis> max_hold) : max_hold_(max_hold) {}

  /// Adds the hook. The client must take only one lease.
  Options attach_to(Options options) const;

  /// For a lease that is no longer valid: "is lost", or that it has reached the limit. It may wait for the event.
  std::string describe_loss() const;

 private:
  std::optional<Millis> max_hold_;
  std::shared_ptr<std::promise<LossReason>> heard_ = std::make_shared<std::promise<LossReason>>();
  std::shared_future<LossReason> reason_ = heard_->get_future();
};

}  // namespace redlock::cli
