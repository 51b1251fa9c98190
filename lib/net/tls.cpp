#include "net/tls.hpp"

#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

#include <cerrno>
#include <new>
#include <system_error>

namespace redlock::net {
namespace {

// The oldest error in this thread's queue, which is the root cause.
std::string take_reason() {
  const unsigned long error = ERR_get_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(error)) {
    return std::generic_category().message(ERR_GET_REASON(error));
  }
  const char* const reason = ERR_reason_error_string(error);
  return reason ? reason : "unknown error";
}

tl::unexpected<Failure> unusable(const char* setting, const std::string& path) {
  return tl::unexpected(Failure{
      fmt::format("the TLS {} {} cannot be used ({}): give a readable PEM file", setting, path, take_reason()), true});
}

const char* remedy_for(long verify_error) {
  switch (verify_error) {
    case X509_V_ERR_HOSTNAME_MISMATCH:
    case X509_V_ERR_IP_ADDRESS_MISMATCH:
      return "use the name that the certificate is for, in the address or as the TLS server_name";
    case X509_V_ERR_CERT_HAS_EXPIRED:
    case X509_V_ERR_CERT_NOT_YET_VALID:
      return "renew the certificate, or correct this machine's clock";
    default:
      return "give the authority that signed it as the TLS ca_file";
  }
}

class TlsChannel final : public Channel {
 public:
  TlsChannel(SSL_CTX* context, int fd, const std::string& name) : session_(SSL_new(context), SSL_free) {
    if (!session_ || SSL_set_fd(session_.get(), fd) != 1) {
      throw std::bad_alloc();
    }
    if (!name.empty()) {
      SSL_set_tlsext_host_name(session_.get(), name.c_str());
    }
    SSL_set_connect_state(session_.get());
  }

  // One record at a time. The others stay in the socket, which keeps it readable.
  Outcome<std::size_t> read(std::span<char> buffer) override {
    std::size_t moved = 0;
    errno = 0;
    return SSL_read_ex(session_.get(), buffer.data(), buffer.size(), &moved) == 1 ? moved : stalled();
  }

  Outcome<std::size_t> write(std::string_view bytes) override {
    std::size_t moved = 0;
    errno = 0;
    return SSL_write_ex(session_.get(), bytes.data(), bytes.size(), &moved) == 1 ? moved : stalled();
  }

  bool write_awaits_input() const override { return SSL_want_read(session_.get()); }

 private:
  Outcome<std::size_t> stalled() const {
    const int system_error = errno;
    const int error = SSL_get_error(session_.get(), 0);
    if (error == SSL_ERROR_WANT_READ || error == SSL_ERROR_WANT_WRITE) {
      return 0;
    }
    const std::string reason = take_reason();
    if (error != SSL_ERROR_SSL) {
      return tl::unexpected(socket_failure(system_error));
    }
    if (const long verdict = SSL_get_verify_result(session_.get()); verdict != X509_V_OK) {
      return tl::unexpected(Failure{fmt::format("its TLS certificate was refused ({}): {}",
                                                X509_verify_cert_error_string(verdict), remedy_for(verdict)),
                                    true});
    }
    return tl::unexpected(
        Failure{fmt::format("TLS failed ({}): check that this is its TLS port, and the client's cert_file and key_file",
                            reason),
                true});
  }

  std::unique_ptr<SSL, void (*)(SSL*)> session_;
};

}  // namespace

Outcome<TlsContext> TlsContext::load(const TlsOptions& options, const std::string& host) {
  // A client may still be running at exit. This has no effect if the program has set OpenSSL up itself.
  OPENSSL_init_ssl(OPENSSL_INIT_NO_ATEXIT, nullptr);
  TlsContext tls;
  tls.context_.reset(SSL_CTX_new(TLS_client_method()), SSL_CTX_free);
  SSL_CTX* const context = tls.context_.get();
  if (!context) {
    return tl::unexpected(Failure{"TLS cannot be set up: " + take_reason()});
  }
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
  // RESP frames its own messages, so a cut connection is only a closed one.
  SSL_CTX_set_options(context, SSL_OP_IGNORE_UNEXPECTED_EOF | SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER, nullptr);
  // OpenSSL would ask for the pass phrase of an encrypted key on the terminal.
  SSL_CTX_set_default_passwd_cb(context, [](char*, int, int, void*) { return 0; });

  if ((options.ca_file.empty() ? SSL_CTX_set_default_verify_paths(context)
                               : SSL_CTX_load_verify_file(context, options.ca_file.c_str())) != 1) {
    return unusable("ca_file", options.ca_file);
  }
  if (!options.cert_file.empty()) {
    const std::string& key_file = options.key_file.empty() ? options.cert_file : options.key_file;
    if (SSL_CTX_use_certificate_chain_file(context, options.cert_file.c_str()) != 1) {
      return unusable("cert_file", options.cert_file);
    }
    if (SSL_CTX_use_PrivateKey_file(context, key_file.c_str(), SSL_FILETYPE_PEM) != 1) {
      return unusable("key_file", key_file);
    }
  }

  const std::string& name = options.server_name.empty() ? host : options.server_name;
  X509_VERIFY_PARAM* const check = SSL_CTX_get0_param(context);
  if (X509_VERIFY_PARAM_set1_ip_asc(check, name.c_str()) != 1) {
    if (X509_VERIFY_PARAM_set1_host(check, name.c_str(), name.size()) != 1) {
      return tl::unexpected(Failure{"the TLS server_name is no host name: correct it", true});
    }
    tls.name_to_send_ = name;
  }
  ERR_clear_error();
  return tls;
}

std::unique_ptr<Channel> TlsContext::channel(int fd) const {
  return std::make_unique<TlsChannel>(context_.get(), fd, name_to_send_);
}

}  // namespace redlock::net
