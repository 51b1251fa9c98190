#pragma once

#include "protocol/entropy.hpp"

namespace redlock::client {

/// The kernel's generator, read in blocks so that a token rarely costs a system call. Never use it across a fork.
protocol::Entropy system_entropy();

}  // namespace redlock::client
