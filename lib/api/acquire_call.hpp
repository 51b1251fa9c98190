#pragma once

#include <memory>
#include <stop_token>

#include "core/acquisition.hpp"
#include "redlock/lease.hpp"
#include "redlock/options.hpp"

namespace redlock::detail {

/// An acquisition that a stop token can cancel, and whose result is a `Lease`.
class AcquireCall final : public core::CallFor<Lease, core::Acquisition> {
 public:
  /// Checks the arguments. If they are bad, the call has its error already.
  static std::shared_ptr<AcquireCall> make(const std::shared_ptr<Runtime>& runtime, core::Request request,
                                           const LockOptions& options);
  using CallFor::CallFor;

  void begin() override;

  /// A lease that nobody wants is released, which takes a thread that may hold a share of the runtime.
  bool needs_delivery() const override { return !error || callback; }
  void drop() override;

 private:
  struct Cancel {
    Runtime& runtime;
    std::shared_ptr<AcquireCall> call;
    void operator()() const;
  };

  void on_finished(core::Context& context) override;
  Result<Lease> take_value() override;

  Runtime* runtime_ = nullptr;  ///< Valid while the call runs.
  std::weak_ptr<Runtime> owner_;
  std::stop_token stop_;
  std::unique_ptr<std::stop_callback<Cancel>> on_stop_;
};

}  // namespace redlock::detail
