-- Counts the health checks, so that a client can tell when this server has gone back to a snapshot.
--
-- In one sorted set, one member has the count, and each client's id has the count after that client's last check.
-- The empty member stands for the clients that have been trimmed away. So nothing that a client reads here ever falls.

local CHECKS = ARGV[1] .. '@checks@'
local MAX_CLIENTS = 4096

-- Returns the count, and the client's own.
local function read_check_count(client)
  local scores = redis.call('ZMSCORE', CHECKS, '@all_checks@', client, '')
  return tonumber(scores[1]) or 0, tonumber(scores[2] or scores[3]) or 0
end

-- Returns the new count, or 0 if it could not be stored.
local function count_check(client, count)
  local new_count = string.format('%.0f', count + 1)
  local added = redis.pcall('ZADD', CHECKS, new_count, '@all_checks@', new_count, client)
  if type(added) ~= 'number' then
    return 0
  end
  if added > 0 and redis.call('ZCARD', CHECKS) > MAX_CLIENTS then
    local highest = redis.call('ZRANGE', CHECKS, '1', '1', 'WITHSCORES')[2]
    redis.call('ZREMRANGEBYRANK', CHECKS, '0', '1')
    redis.call('ZADD', CHECKS, highest, '')
  end
  return count + 1
end
