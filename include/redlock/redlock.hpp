#pragma once

// The whole C++ interface, but for prometheus.hpp and testing.hpp, which have libraries of their own.

#include "redlock/client.hpp"
#include "redlock/coroutine.hpp"
#include "redlock/election.hpp"
#include "redlock/error.hpp"
#include "redlock/events.hpp"
#include "redlock/inspect.hpp"
#include "redlock/lease.hpp"
#include "redlock/metrics.hpp"
#include "redlock/mutex.hpp"
#include "redlock/options.hpp"
#include "redlock/partitions.hpp"
#include "redlock/stats.hpp"
