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
    wiped = moves + count_calls(counters, {'flushall', 'flushdb'}) > 0 or string.find(text, run_id, 1, true)
    text = string.format('%s %s %d 0 0 0 0', new_id, history, wiped and 1 or 0)
    -- A full node allows the SET only after a write that needs no memory.
    redis.call('DEL', STAMP)
    redis.call('SET', STAMP, text)
  elseif id == known then
    if dated_at == '0' then
      dated_at, on_node, on_client = now, now, wall_time
    end
    text = string.format('%s %s %s %.0f %.0f %.0f %.0f', id, history, wiped, dated_at,
                         math.max(math.min(on_node, now - age), 0), math.max(math.min(on_client, wall_time - age), 0),
                         math.max(longest, watched))
    redis.pcall('SET', STAMP, text)
  end
  return text
end
