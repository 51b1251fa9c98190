#pragma once

// Classifies a server's error replies, in the wording of any Redis version.

#include <string_view>

#include "protocol/trouble.hpp"
#include "redis/resp.hpp"

namespace redlock::redis {

core::Trouble trouble_in(std::string_view error);

/// Whether the error says that the server lacks the command, or keeps it from this user.
bool refuses_command(std::string_view error);

/// Whether the error says that the server runs no commands for now. Its other replies then show nothing about it.
bool is_occupied(std::string_view error);

core::Fault explain_error(std::string_view error, std::string_view key_prefix);

/// The same for the answer to AUTH. That can quote the password, so nothing of it is passed on.
core::Fault explain_login_error(std::string_view error);

/// For any answer but the one that the command should have got.
core::Fault explain_answer(std::string_view command, const Value& answer, std::string_view key_prefix);

core::Failure failure_of(const core::Fault& fault);
core::Failure decode_error(std::string_view error, std::string_view key_prefix);

}  // namespace redlock::redis
