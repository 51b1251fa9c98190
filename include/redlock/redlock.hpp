#pragma once

#include "redlock/client.hpp"
#include "redlock/election.hpp"
#include "redlock/error.hpp"
#include "redlock/events.hpp"
#include "redlock/lease.hpp"
#include "redlock/mutex.hpp"
#include "redlock/options.hpp"
#include "redlock/partitions.hpp"
#include "redlock/stats.hpp"
