#pragma once

#include <memory>
#include <string>

#include "net/channel.hpp"
#include "redlock/options.hpp"

struct ssl_ctx_st;

namespace redlock::net {

struct TlsFile {
  const char* setting = "";
  std::string path{};
  std::string bytes{};
};

/// The contents of the TLS files. We read them ourselves, since a read can block for ever, and a thread that is stuck
/// inside OpenSSL would keep the process from exiting safely.
struct TlsFiles {
  TlsFile ca;
  TlsFile cert;
  TlsFile key;

  static Outcome<TlsFiles> read(const TlsOptions& options);
};

/// What a TLS connection to one server trusts, and how it proves itself.
class TlsContext {
 public:
  /// The server must have a certificate for `options.server_name`, or else for `host`.
  static Outcome<TlsContext> create(const TlsOptions& options, const TlsFiles& files, const std::string& host);

  /// The handshake happens within the channel's first writes.
  std::unique_ptr<Channel> channel(int fd) const;

 private:
  std::shared_ptr<ssl_ctx_st> context_;
  std::string name_to_send_;
};

/// OpenSSL would otherwise do this as the thread ends, under a lock and outside any `ForkDelay`.
void free_tls_state_of_thread();

}  // namespace redlock::net
