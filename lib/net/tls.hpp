#pragma once

#include <memory>
#include <string>

#include "net/channel.hpp"
#include "redlock/options.hpp"

struct ssl_ctx_st;

namespace redlock::net {

/// What a TLS connection to one server trusts, and how it proves itself.
class TlsContext {
 public:
  /// Reads files, so it may block. The server must have a certificate for `options.server_name`, or else for `host`.
  static Outcome<TlsContext> load(const TlsOptions& options, const std::string& host);

  /// The handshake happens within the channel's first writes.
  std::unique_ptr<Channel> channel(int fd) const;

 private:
  std::shared_ptr<ssl_ctx_st> context_;
  std::string name_to_send_;
};

}  // namespace redlock::net
