#pragma once

/// Marks the names that the shared library exports.
#define REDLOCK_API __attribute__((visibility("default")))
