#pragma once

#include <functional>
#include <redlock/events.hpp>
#include <string>

namespace audit {

/// Creates a file, and gives a hook for `Options::on_event` that writes each event to it as one line of JSON.
/// Throws `std::system_error` if it cannot, or if the file exists: an old trail may end in half a line.
std::function<void(const redlock::Event&)> open_trail(const std::string& path);

}  // namespace audit
