#include "api/handle.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/sha.h>

#include <array>
#include <charconv>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "base/text.hpp"
#include "net/fork.hpp"

namespace redlock::detail {
namespace {

constexpr std::string_view handle_start = "redlock1-";
constexpr std::size_t checksum_bytes = 8;

// The longest handle has 1,000 names of 4,096 bytes.
constexpr std::size_t max_handle_bytes = std::size_t{8} << 20;

const unsigned char* bytes_of(std::string_view text) { return reinterpret_cast<const unsigned char*>(text.data()); }

std::string checksum_of(std::string_view body) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  const net::ForkDelay delay(net::ForkDelay::Work::cryptography);
  SHA256(bytes_of(body), body.size(), digest.data());
  return {digest.begin(), digest.begin() + checksum_bytes};
}

std::optional<std::string> checked_body(std::string_view digits) {
  std::string bytes(digits.size() / 2, '\0');
  if (bytes.size() < checksum_bytes || digits.size() % 2 != 0) {
    return std::nullopt;
  }
  for (const char* pair = digits.data(); char& byte : bytes) {
    if (std::from_chars(pair, pair + 2, reinterpret_cast<unsigned char&>(byte), 16).ptr != pair + 2) {
      return std::nullopt;
    }
    pair += 2;
  }
  std::string body = bytes.substr(0, bytes.size() - checksum_bytes);
  return bytes.ends_with(checksum_of(body)) ? std::optional(std::move(body)) : std::nullopt;
}

// Each field is its length, a colon and its bytes.
std::optional<std::vector<std::string>> fields_of(std::string_view body) {
  std::vector<std::string> fields;
  while (!body.empty()) {
    const auto size = static_cast<std::size_t>(core::take_number(body, ':'));
    if (size > body.size()) {
      return std::nullopt;
    }
    fields.emplace_back(body.substr(0, size));
    body.remove_prefix(size);
  }
  return fields;
}

std::optional<core::Handle> handle_in(std::vector<std::string> fields) {
  constexpr std::size_t first_name = 3;
  if (fields.size() <= first_name || fields[1].empty()) {
    return std::nullopt;
  }
  std::string_view numbers = fields[0];
  const std::int64_t kind = core::take_number(numbers, ' ');
  const core::Millis ttl(core::take_number(numbers, ' '));
  const std::int64_t fence = core::take_number(numbers, ' ');
  core::Handle handle{.bid = {.kind = static_cast<LockKind>(kind),
                              .names = core::Names(std::vector(fields.begin() + first_name, fields.end())),
                              .token = fields[1],
                              .payload = fields[2]},
                      .fence = fence > 0 ? std::optional(fence) : std::nullopt,
                      .ttl = ttl};
  std::vector<int> places;
  while (!numbers.empty()) {
    places.push_back(static_cast<int>(core::take_number(numbers, ' ')));
  }
  handle.bid.places = std::move(places);
  const bool is_whole = kind >= 0 && kind <= static_cast<int>(LockKind::permit) &&
                        handle.bid.places.empty() == (handle.bid.kind != LockKind::permit);
  return is_whole ? std::optional(std::move(handle)) : std::nullopt;
}

}  // namespace

std::string write_handle(const core::Handle& handle) {
  const core::Bid& bid = handle.bid;
  std::vector<std::string> fields{fmt::format("{} {} {} {}", static_cast<int>(bid.kind), handle.ttl.count(),
                                              handle.fence.value_or(0), fmt::join(*bid.places, " ")),
                                  bid.token, *bid.payload};
  fields.insert(fields.end(), bid.names.begin(), bid.names.end());
  std::string body;
  for (const std::string& field : fields) {
    body += fmt::format("{}:{}", field.size(), field);
  }
  body += checksum_of(body);
  return fmt::format("{}{:02x}", handle_start, fmt::join(std::span(bytes_of(body), body.size()), ""));
}

Result<core::Handle> read_handle(std::string_view text) {
  text = core::trimmed(text);
  if (text.size() > max_handle_bytes || core::lower_case(text.substr(0, handle_start.size())) != handle_start) {
    return tl::unexpected(Error(
        Errc::invalid_argument,
        fmt::format("this is no handle of this release. Give the word that detach or `redlock acquire` gave, which "
                    "starts with {}.",
                    handle_start)));
  }
  const auto body = checked_body(text.substr(handle_start.size()));
  const auto fields = body ? fields_of(*body) : std::nullopt;
  std::optional<core::Handle> handle = fields ? handle_in(*fields) : std::nullopt;
  if (!handle) {
    return tl::unexpected(
        Error(Errc::invalid_argument, "the handle has been cut or altered. Give it whole, as one word."));
  }
  return std::move(*handle);
}

}  // namespace redlock::detail
