#include "net/tls.hpp"

#include <fmt/format.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>

#include <cerrno>
#include <cstdlib>
#include <functional>
#include <new>
#include <system_error>
#include <utility>

#include "net/file.hpp"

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

tl::unexpected<Failure> unusable(const TlsFile& file, const std::string& reason = take_reason()) {
  return tl::unexpected(Failure{
      fmt::format("the TLS {} {} cannot be used ({}): give a readable PEM file", file.setting, file.path, reason),
      true});
}

// Without this, OpenSSL would ask on the terminal for the pass phrase of an encrypted key.
int no_pass_phrase(char* /*buffer*/, int /*size*/, int /*writing*/, void* /*data*/) { return 0; }

std::unique_ptr<BIO, int (*)(BIO*)> reader_of(const TlsFile& file) {
  return {BIO_new_mem_buf(file.bytes.data(), static_cast<int>(file.bytes.size())), BIO_free};
}

// Returns whether the file has a certificate, and `use` has taken them all.
bool for_each_certificate(const TlsFile& file, const std::function<long(X509*, bool is_first)>& use) {
  const auto reader = reader_of(file);
  bool is_first = true;
  while (const std::unique_ptr<X509, void (*)(X509*)> certificate{
      PEM_read_bio_X509_AUX(reader.get(), nullptr, no_pass_phrase, nullptr), X509_free}) {
    if (use(certificate.get(), std::exchange(is_first, false)) != 1) {
      return false;
    }
  }
  // The end of the file shows as an error too.
  return !is_first && ERR_GET_REASON(ERR_peek_last_error()) == PEM_R_NO_START_LINE && ERR_get_error() != 0;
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

Outcome<TlsFiles> TlsFiles::read(const TlsOptions& options) {
  const char* const named = secure_getenv(X509_get_default_cert_file_env());
  const std::string system_file = named ? named : X509_get_default_cert_file();
  TlsFiles files{.ca = {"ca_file", options.ca_file.empty() ? system_file : options.ca_file},
                 .cert = {"cert_file", options.cert_file},
                 .key = {"key_file", options.key_file.empty() ? options.cert_file : options.key_file}};
  for (TlsFile* const file : {&files.ca, &files.cert, &files.key}) {
    Outcome<std::string> bytes = file->path.empty() ? "" : read_file(file->path, std::size_t{16} << 20);
    // The default CA file may be missing, since some systems keep their authorities only in a folder.
    if (!bytes && (file != &files.ca || !options.ca_file.empty())) {
      return unusable(*file, bytes.error().cause);
    }
    file->bytes = std::move(bytes).value_or("");
  }
  return files;
}

Outcome<TlsContext> TlsContext::create(const TlsOptions& options, const TlsFiles& files, const std::string& host) {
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
  // RESP frames its own messages, so a connection that ends with no TLS close notice is treated as closed.
  SSL_CTX_set_options(context, SSL_OP_IGNORE_UNEXPECTED_EOF | SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER, nullptr);

  const bool has_authority = for_each_certificate(files.ca, [&](X509* certificate, bool /*is_first*/) {
    return X509_STORE_add_cert(SSL_CTX_get_cert_store(context), certificate);
  });
  if (options.ca_file.empty() ? SSL_CTX_set_default_verify_dir(context) != 1 : !has_authority) {
    return unusable(files.ca);
  }
  ERR_clear_error();
  if (!options.cert_file.empty()) {
    if (!for_each_certificate(files.cert, [&](X509* certificate, bool is_first) {
          return is_first ? SSL_CTX_use_certificate(context, certificate)
                          : SSL_CTX_add1_chain_cert(context, certificate);
        })) {
      return unusable(files.cert);
    }
    const std::unique_ptr<EVP_PKEY, void (*)(EVP_PKEY*)> key(
        PEM_read_bio_PrivateKey(reader_of(files.key).get(), nullptr, no_pass_phrase, nullptr), EVP_PKEY_free);
    if (!key || SSL_CTX_use_PrivateKey(context, key.get()) != 1) {
      return unusable(files.key);
    }
  }

  // A dot at the end only steers the look-up. Neither certificates nor SNI have it.
  std::string name = options.server_name.empty() ? host : options.server_name;
  if (name.size() > 1 && name.ends_with('.')) {
    name.pop_back();
  }
  X509_VERIFY_PARAM* const check = SSL_CTX_get0_param(context);
  // Every certificate that was given is trusted, so an intermediate authority needs no root beside it.
  X509_VERIFY_PARAM_set_flags(check, X509_V_FLAG_PARTIAL_CHAIN);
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

void free_tls_state_of_thread() { OPENSSL_thread_stop(); }

}  // namespace redlock::net
