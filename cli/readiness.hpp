#pragma once

// What the command waits for before it acts.

#include <chrono>
#include <cstddef>

#include "redlock/client.hpp"

namespace redlock::cli {

/// How often to look at a client's nodes while waiting for them.
inline constexpr std::chrono::milliseconds look_interval{2};

std::size_t quorum_of(const Stats& stats);
std::size_t count_in(const Stats& stats, NodeState state);

/// Whether too few nodes vote, but those still in their first handshake could complete a quorum. The client gives up on
/// a silent node, so this never stays true.
bool quorum_is_connecting(const Client& client);

/// Returns once every node has finished or failed its first handshake.
void wait_for_all_to_connect(const Client& client);

/// Returns whether every node voted by `timeout`, and has by now voted for so long that other clients count it too.
/// `options` are those of the client.
bool wait_for_all_to_vote(const Client& client, const Options& options, std::chrono::milliseconds timeout);

}  // namespace redlock::cli
