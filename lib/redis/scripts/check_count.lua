-- Counts the health checks, so that a client can tell when this server has gone back to a snapshot.
--
-- The counts are the scores of one sorted set. One member has the count of all checks, and each client's id has what
-- that count was after the client's last check. When old clients are trimmed away, the empty member takes the highest
-- of their scores and stands in for them. So a score that a client reads falls only if the server has gone back.

local CHECKS = ARGV[1] .. '@checks@'
local MAX_CLIENTS = 4096

-- Returns the count of all checks, and what it was after this client's last check.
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
