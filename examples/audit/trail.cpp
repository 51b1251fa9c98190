#include "trail.hpp"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <iostream>
#include <memory>
#include <nlohmann/json.hpp>
#include <system_error>

namespace audit {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::array event_names{"acquired", "acquire_failed", "released",     "renewal_failed",
                                 "lost",     "node_changed",   "disagreement", "detached"};
constexpr std::array kind_names{"exclusive", "shared", "permit"};

/// A JSON string holds only UTF-8. Other bytes become an array of numbers, so that two names never look the same.
Json exactly(const std::string& bytes) try {
  Json text = bytes;
  static_cast<void>(text.dump());
  return text;
} catch (const Json::type_error&) {
  return std::vector<unsigned char>(bytes.begin(), bytes.end());
}

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::string line_of(const redlock::Event& event) {
  Json names = Json::array();
  for (const std::string& name : event.names) {
    names.push_back(exactly(name));
  }
  const Json line{
      {"time_us", std::chrono::duration_cast<std::chrono::microseconds>(event.time.time_since_epoch()).count()},
      {"duration_us", event.duration.count()},
      {"event", event_names.at(static_cast<std::size_t>(event.kind))},
      {"host", host_name()},
      {"pid", getpid()},
      {"kind", event.lock_kind ? Json(kind_names.at(static_cast<std::size_t>(*event.lock_kind))) : Json()},
      {"names", names},
      {"permits", event.permits},
      {"token", event.token},
      {"previous_token", event.previous_token},
      {"fence", event.fence ? Json(*event.fence) : Json()},
      {"context", exactly(event.context)},
      {"about", event.lock_kind ? Json() : Json(event.name)},  // A node, or the clients that disagree.
      {"loss", event.loss ? Json(to_string(*event.loss)) : Json()},
      {"error", event.error ? Json(to_string(event.error->code())) : Json()},
      {"message", event.error ? Json(event.error->message()) : Json()},
  };
  // Only ASCII is written, so the file is safe to show in a terminal.
  return line.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + '\n';
}

}  // namespace

std::function<void(const redlock::Event&)> open_trail(const std::string& path) {
  std::FILE* const created = std::fopen(path.c_str(), "wxe");
  if (created == nullptr) {
    throw std::system_error(errno, std::generic_category(), "name a new file for the trail, in a folder that exists");
  }
  return [file = std::shared_ptr<std::FILE>(created, std::fclose)](const redlock::Event& event) {
    // Each line is flushed, so that it survives a kill.
    if (std::fputs(line_of(event).c_str(), file.get()) == EOF || std::fflush(file.get()) == EOF) {
      std::cerr << "an event is missing from the trail: " << std::generic_category().message(errno) << '\n';
    }
  };
}

}  // namespace audit
