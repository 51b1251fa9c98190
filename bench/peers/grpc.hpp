#pragma once

#include <nghttp2/nghttp2.h>

#include <algorithm>
#include <array>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>

#include "adapters/socket.hpp"

namespace redlock::bench {

/// Blocking gRPC calls on one connection, for messages of less than 256 bytes.
class Grpc {
 public:
  explicit Grpc(const std::string& address) : socket_(address) {
    nghttp2_session_callbacks* callbacks = nullptr;
    nghttp2_session_callbacks_new(&callbacks);
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_close);
    nghttp2_session_client_new(&session_, callbacks, this);
    nghttp2_session_callbacks_del(callbacks);
    nghttp2_submit_settings(session_, NGHTTP2_FLAG_NONE, nullptr, 0);
  }

  Grpc(const Grpc&) = delete;
  Grpc& operator=(const Grpc&) = delete;
  ~Grpc() { nghttp2_session_del(session_); }

  /// The reply's message. A call that fails or times out has none. The timeout reads like "60S" or "500m".
  std::optional<std::string> call(std::string_view method, const std::string& message, std::string_view timeout) {
    request_ = std::string(prefix_size - 1, '\0') + static_cast<char>(message.size()) + message;
    reply_.clear();
    const std::array headers{header(":method", "POST"),      header(":scheme", "http"),
                             header(":path", method),        header(":authority", "localhost"),
                             header("te", "trailers"),       header("content-type", "application/grpc"),
                             header("grpc-timeout", timeout)};
    const nghttp2_data_provider body{.source = {}, .read_callback = on_read};
    nghttp2_submit_request(session_, nullptr, headers.data(), headers.size(), &body, nullptr);
    for (answered_ = false; !answered_;) {
      exchange();
    }
    return reply_.size() < prefix_size ? std::nullopt : std::optional(reply_.substr(prefix_size));
  }

 private:
  static constexpr std::size_t prefix_size = 5;

  static nghttp2_nv header(std::string_view name, std::string_view value) {
    const auto bytes = [](std::string_view text) {
      return reinterpret_cast<std::uint8_t*>(const_cast<char*>(text.data()));
    };
    return {bytes(name), bytes(value), name.size(), value.size(), NGHTTP2_NV_FLAG_NONE};
  }

  void exchange() {
    std::string out;
    const std::uint8_t* chunk = nullptr;
    for (ssize_t size = 0; (size = nghttp2_session_mem_send(session_, &chunk)) > 0;) {
      out.append(chunk, chunk + size);
    }
    socket_.send(out);
    const std::string_view in = socket_.receive(buffer_);
    if (nghttp2_session_mem_recv(session_, reinterpret_cast<const std::uint8_t*>(in.data()), in.size()) < 0) {
      throw std::runtime_error("the server does not speak HTTP/2");
    }
  }

  static ssize_t on_read(nghttp2_session* /*session*/, std::int32_t /*stream*/, std::uint8_t* to, std::size_t room,
                         std::uint32_t* flags, nghttp2_data_source* /*source*/, void* self) {
    std::string& request = static_cast<Grpc*>(self)->request_;
    const std::size_t size = std::min(room, request.size());
    std::copy_n(request.begin(), size, to);
    if (request.erase(0, size).empty()) {
      *flags |= NGHTTP2_DATA_FLAG_EOF;
    }
    return static_cast<ssize_t>(size);
  }

  static int on_data(nghttp2_session* /*session*/, std::uint8_t /*flags*/, std::int32_t /*stream*/,
                     const std::uint8_t* data, std::size_t size, void* self) {
    static_cast<Grpc*>(self)->reply_.append(data, data + size);
    return 0;
  }

  static int on_close(nghttp2_session* /*session*/, std::int32_t /*stream*/, std::uint32_t /*error*/, void* self) {
    static_cast<Grpc*>(self)->answered_ = true;
    return 0;
  }

  Socket socket_;
  nghttp2_session* session_ = nullptr;
  std::array<char, 4096> buffer_{};
  std::string request_;
  std::string reply_;
  bool answered_ = false;
};

}  // namespace redlock::bench
