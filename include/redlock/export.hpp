#pragma once

/// Marks the names that the shared library exports.
#define REDLOCK_API __attribute__((visibility("default")))

/// Marks the internal names that the shared library exports because `redlock::testing` uses them. They are no
/// interface, and may change in any release.
#define REDLOCK_INTERNAL_API REDLOCK_API
