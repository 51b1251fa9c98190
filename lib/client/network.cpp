#include "client/network.hpp"

#include <utility>

#include "redis/clock.hpp"
#include "redis/commands.hpp"
#include "redis/link.hpp"

namespace redlock::client {
namespace {

class Network final : public Transport {
 public:
  explicit Network(std::vector<redis::Target> targets) : targets_(std::move(targets)) {}

  protocol::Instant now() const override { return redis::now(); }
  void interrupt() override { bell_.ring(); }

  void start(protocol::Engine& engine) override {
    side_prefix_ = engine.config().side_prefix();
    for (const redis::Target& target : targets_) {
      links_.push_back(std::make_unique<redis::Link>(loop_, target, engine, links_.size()));
    }
  }

  void send(std::span<const std::shared_ptr<const protocol::Batch>> batches) override {
    for (const auto& batch : batches) {
      bytes_.clear();
      redis::encode(*batch, side_prefix_, bytes_);
      for (const protocol::Node node : batch->to) {
        links_[node]->send(batch, bytes_);
      }
    }
    for (const auto& link : links_) {
      link->flush();
    }
  }

  void reconnect(protocol::Node node) override { links_[node]->reconnect(); }

  void ask(protocol::Node node, const redis::Commands& commands, redis::OnReplies done) override {
    links_[node]->ask(commands, std::move(done));
  }

  void wait(protocol::Instant until) override {
    alarm_.set_no_later_than(until.time_since_epoch());
    loop_.turn();
  }

  void stop() override { links_.clear(); }

 private:
  std::vector<redis::Target> targets_;
  net::Loop loop_;
  net::Doorbell bell_;
  net::Watch bell_watch_{loop_, bell_.fd(), net::Watch::For::each_write_to_it, [] {}};
  net::Alarm alarm_{loop_, [] {}};
  std::vector<std::unique_ptr<redis::Link>> links_;
  std::string side_prefix_;
  std::string bytes_;
};

}  // namespace

std::unique_ptr<Transport> network_transport(const std::vector<redis::Address>& addresses, const Options& options,
                                             const net::Resolver& resolver) {
  CredentialSource credentials;
  if (options.credentials) {
    // Copying it is user code too, so that is left to the thread that calls it.
    credentials = [source = std::make_shared<const CredentialSource>(options.credentials)](const std::string& node) {
      return CredentialSource(*source)(node);
    };
  }
  std::vector<redis::Target> targets;
  targets.reserve(addresses.size());
  for (const redis::Address& address : addresses) {
    targets.push_back({.address = address, .tls = options.tls, .credentials = credentials, .resolver = resolver});
  }
  return std::make_unique<Network>(std::move(targets));
}

}  // namespace redlock::client
