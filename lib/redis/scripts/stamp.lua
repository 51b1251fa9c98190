-- The stamp says since when this server's memory has been whole. Whatever takes the locks away takes it too, or leaves
-- one with another history.
--
-- It reads "<id> <run_id>:<moves> <wiped> <dated at> <born on the node> <born on a client> <watched>".
-- docs/format.md explains the fields.

local STAMP = ARGV[1] .. 'stamp'

local function count_calls(counters, commands)
  local sum = 0
  for _, command in ipairs(commands) do
    sum = sum + (string.match(counters, 'cmdstat_' .. command .. ':calls=(%d+)') or 0)
  end
  return sum
end

-- Returns the stamp, after making one if need be. The other arguments are what the caller knows of the stamp `known`.
local function keep_stamp(now, new_id, known, wall_time, age, watched)
  local run_id = string.match(redis.call('INFO', 'server'), 'run_id:(%w+)')
  local counters = redis.call('INFO', 'commandstats')
  -- These commands can bring an old stamp back, along with old data.
  local moves = count_calls(counters, {'swapdb', 'replicaof', 'slaveof'})
  local history = run_id .. ':' .. moves
  local text = redis.pcall('GET', STAMP)
  text = type(text) == 'string' and text or ''
  local id, its_history, wiped, dated_at, on_node, on_client, longest =
      string.match(text, '^(%d+) (%S+) (%d) (%d+) (%d+) (%d+) (%d+)')
  if its_history ~= history then
    -- FAILOVER promotes a replica with PSYNC alone, and a reset of the counters can hide anything.
    wiped = moves + count_calls(counters, {'flushall', 'flushdb', 'config|resetstat'}) > 0 or
        string.find(text, run_id, 1, true) or (id and count_calls(counters, {'psync'}) > 0)
    text = string.format('%s %s %d 0 0 0 0', new_id, history, wiped and 1 or 0)
    redis.call('SET', STAMP, text)
  elseif id == known then
    if wall_time ~= '0' and dated_at == '0' then
      dated_at, on_node, on_client = wall_time, math.max(now - age, 0), math.max(wall_time - age, 0)
    elseif wall_time ~= '0' then
      -- A date from a clock that was ahead would keep the guard up for callers that do not stay to watch.
      dated_at, on_client = math.min(dated_at, wall_time), math.min(on_client, wall_time)
      on_node = math.min(on_node, now)
    end
    text = string.format('%s %s %s %.0f %.0f %.0f %.0f', id, history, wiped, dated_at, on_node, on_client,
                         math.max(longest, watched))
    redis.pcall('SET', STAMP, text)
  end
  return text
end
