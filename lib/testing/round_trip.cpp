#include "testing/round_trip.hpp"

#include <stdexcept>
#include <utility>

#include "redis/codec.hpp"

namespace redlock::testing {

RoundTrip round_trip(MemoryNode& node, const core::Batch& batch, const core::Config& config, core::NodeTime now) {
  redis::Writer writer;
  redis::encode(batch, config, writer);
  MemoryNode::Output output = node.execute(writer.bytes(), now);
  redis::Reader reader;
  reader.feed(output.replies);
  redis::Decoder decoder(config.key_prefix);
  RoundTrip result{.messages = std::move(output.messages)};
  while (result.answer.replies.empty()) {
    const redis::Value* const value = reader.next();
    if (value == nullptr || decoder.decode(batch, *value, result.answer)) {
      throw std::logic_error("the decoder cannot read a memory node's reply: " + core::printable(output.replies));
    }
    if (result.answer.replies.empty()) {
      decoder.skip_oks(batch, reader);
    }
  }
  spell_out(result.answer.replies, batch);
  return result;
}

}  // namespace redlock::testing
