// etcd's own lock service over gRPC. Each caller has one lease for all its cycles. It talks to the first server, the
// leader, and moves on to the next when its connection fails.

#include <random>
#include <thread>

#include "adapters/adapter.hpp"
#include "peers/grpc.hpp"

namespace redlock::bench {
namespace {

// Just enough of Protocol Buffers for three messages.
std::string varint(std::uint64_t number) {
  std::string bytes;
  for (; number >= 0x80; number >>= 7) {
    bytes += static_cast<char>(number | 0x80);
  }
  return bytes + static_cast<char>(number);
}

std::string field(std::uint64_t tag, std::uint64_t number) { return varint(tag << 3) + varint(number); }
std::string field(std::uint64_t tag, const std::string& text) {
  return varint((tag << 3) | 2) + varint(text.size()) + text;
}

class ServiceLock final : public Lock {
 public:
  ServiceLock(const Job& job, const std::string& name) : servers_(job.servers), contended_(job.contended()) {
    constexpr std::uint64_t lease_seconds = 3600;
    std::random_device random;
    const std::uint64_t lease = std::uniform_int_distribution<std::uint64_t>(1, std::uint64_t{1} << 62)(random);
    request_ = field(1, name) + field(2, lease);
    if (!call("/etcdserverpb.Lease/LeaseGrant", field(1, lease_seconds) + field(2, lease), "60S")) {
      throw std::runtime_error("etcd granted no lease");
    }
  }

  bool acquire() override {
    return persist([this] { return lock(contended_ ? "60S" : request_timeout); });
  }
  bool try_acquire() override { return lock("500m"); }
  bool release() override {
    return persist([this] { return call("/v3lockpb.Lock/Unlock", field(1, key_), request_timeout).has_value(); });
  }

 private:
  // A member drops a request that it passed to a dead leader, and would say so only after 7 s. This is as long as an
  // election's timeout.
  static constexpr std::string_view request_timeout = "1S";

  // Both calls are safe to repeat, since a lease has one key for a name. The pause is that of etcd's own client.
  static bool persist(const std::function<bool()>& attempt) {
    for (int tries = 0; tries < 100; ++tries) {
      if (attempt()) {
        return true;
      }
      std::this_thread::sleep_for(std::chrono::milliseconds(25));
    }
    return false;
  }

  std::optional<std::string> call(std::string_view method, const std::string& message, std::string_view timeout) try {
    if (!grpc_) {
      grpc_ = std::make_unique<Grpc>(servers_.at(server_));
    }
    return grpc_->call(method, message, timeout);
  } catch (const std::runtime_error&) {
    grpc_.reset();
    server_ = (server_ + 1) % servers_.size();
    return std::nullopt;
  }

  bool lock(std::string_view timeout) {
    const std::optional<std::string> reply = call("/v3lockpb.Lock/Lock", request_, timeout);
    if (reply) {
      // A header and the key, each behind one byte of tag and one of length.
      key_ = reply->substr(4 + static_cast<std::size_t>(reply->at(1)));
    }
    return reply.has_value();
  }

  std::vector<std::string> servers_;
  bool contended_;
  std::size_t server_ = 0;
  std::unique_ptr<Grpc> grpc_;
  std::string request_;
  std::string key_;
};

void run(const Job& job) {
  run_threads(job, [&](const std::string& name) { return std::make_unique<ServiceLock>(job, name); });
}

}  // namespace
}  // namespace redlock::bench

int main(int argc, char** argv) { return redlock::bench::adapt(argc, argv, redlock::bench::run); }
