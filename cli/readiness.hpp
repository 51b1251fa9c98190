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

/// Whether the nodes that are still in their first handshake decide if there is a quorum. With distant nodes that takes
/// longer than `node_timeout`. The client gives a silent node up, so this never stays true.
bool quorum_is_connecting(const Client& client);

/// Returns once that is false.
void wait_for_quorum_to_connect(const Client& client);

/// Returns once every node has finished or failed its first handshake.
void wait_for_all_to_connect(const Client& client);

/// Returns whether every node voted by `timeout`, and has by now voted for so long that other clients count it too.
/// `options` are those of the client.
bool wait_for_all_to_vote(const Client& client, const Options& options, std::chrono::milliseconds timeout);

}  // namespace redlock::cli
