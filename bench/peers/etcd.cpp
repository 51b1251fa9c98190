// etcd's own lock service over gRPC, on the first server: the leader. Each caller has one lease for all its cycles.

#include <random>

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
  ServiceLock(const std::string& server, const std::string& name) : grpc_(server) {
    constexpr std::uint64_t lease_seconds = 3600;
    std::random_device random;
    const std::uint64_t lease = std::uniform_int_distribution<std::uint64_t>(1, std::uint64_t{1} << 62)(random);
    request_ = field(1, name) + field(2, lease);
    if (!grpc_.call("/etcdserverpb.Lease/LeaseGrant", field(1, lease_seconds) + field(2, lease))) {
      throw std::runtime_error("etcd granted no lease");
    }
  }

  bool acquire() override { return lock("60S"); }
  bool try_acquire() override { return lock("500m"); }
  bool release() override { return grpc_.call("/v3lockpb.Lock/Unlock", field(1, key_)).has_value(); }

 private:
  bool lock(std::string_view timeout) {
    const std::optional<std::string> reply = grpc_.call("/v3lockpb.Lock/Lock", request_, timeout);
    if (reply) {
      // A header and the key, each behind one byte of tag and one of length.
      key_ = reply->substr(4 + static_cast<std::size_t>(reply->at(1)));
    }
    return reply.has_value();
  }

  Grpc grpc_;
  std::string request_;
  std::string key_;
};

Cycles run(const Job& job) {
  return run_threads(job,
                     [&](const std::string& name) { return std::make_unique<ServiceLock>(job.servers.at(0), name); });
}

}  // namespace
}  // namespace redlock::bench

int main(int argc, char** argv) { return redlock::bench::adapt(argc, argv, redlock::bench::run); }
