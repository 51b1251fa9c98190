#pragma once

#include "testing/keyspace.hpp"
#include "testing/wire.hpp"

namespace redlock::testing {

/// Runs one of Redis's commands on strings, expiry times and sorted sets. Only those that this library sends are
/// known, with the options that it uses, in capitals. Scores are whole numbers. Anything else gets an error.
void run_key_command(Keyspace& data, Words words, Replies& out);

}  // namespace redlock::testing
