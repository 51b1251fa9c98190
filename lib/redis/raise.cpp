// The arguments and the reply of raise.lua.

#include <optional>
#include <string>

#include "redis/commands.hpp"

namespace redlock::redis {

void encode(const command::RaiseFloors& raise, Encoder& encoder) {
  encoder.out.add({"EVAL", raise_script.source, "0"});
  encoder.add_side_key("");
  encoder.out.end({std::to_string(raise.floor)});
}

std::optional<core::Vote> decode(const command::RaiseFloors& /*raise*/, const Value& value) {
  if (value.text != "y" && value.text != "n") {
    return std::nullopt;
  }
  return core::Vote{value.text == "y" ? core::Verdict::yes : core::Verdict::no};
}

}  // namespace redlock::redis
