-- The grant inside a release. A waiter's refused claim *stands* for a moment, and a release in that time gives it the
-- key. The notice is then this node's vote, which saves the waiter a round trip.

--include floors

-- Fences must stay well below 2^53. Only a claim may pass a floor this high, since its client compares the nodes.
local HIGHEST_FENCE = 7881299347898368

-- A waiter whose claim stands for less than this many milliseconds more is asked to claim again before its turn.
local SOON = 125

-- A grant takes as long as this many notices. A release of many keys grants until half of its effort is spent, and only
-- wakes the other waiters.
local EFFORT_OF_GRANT, EFFORT_KEPT = 20, 300

-- Returns what shows whether this node has kept its data: the stamp's id, the count of checks, and the client's own.
local function read_memory(stamp, client)
  local scores = redis.pcall('ZMSCORE', SIDE .. '@checks@', '@all_checks@', client, '')
  return string.match(stamp or '', '^%d+') or '0', scores[1] or '0', scores[2] or scores[3] or '0'
end

-- Gives a vacant key to the ticket, if its claim stands and nothing is in the way. Returns whether it did.
local function grant_standing(key, ticket)
  local found = redis.call('MGET', standing_of(ticket), SIDE .. '@stamp@')
  local ttl, fence, due, record, token, version, payload =
      string.match(found[1] or '', '^(%d+) (%d+) (%d*) ((%S+) (%d+) %d+ %d+) (.*)$')
  if not ttl or (due ~= '' and redis.call('EXISTS', RECORD .. key) == 1) then
    return false
  end
  effort_left = effort_left - EFFORT_OF_GRANT
  if fence ~= '0' then
    -- Other leases may have had higher fences since the waiter proposed its own. The nodes nearly always have the same
    -- floor, and the client counts only those that have come to the same fence.
    local number = math.max(fence, floor_of(key) + 1)
    if number >= HIGHEST_FENCE then
      return false
    end
    fence = string.format('%.0f', number)
    raise_floor(key, {text = fence, number = number})
    save_floors()
  end

  -- The notice comes last, since a script that fails half-way is not undone.
  redis.call('SET', key, token, 'NX', 'PX', ttl)
  if due ~= '' then
    redis.call('ZADD', INDEX, due, key)
    redis.call('SET', RECORD .. key, record)
  end
  if payload ~= '' then
    redis.call('SET', PAYLOAD .. token, payload, 'PX', ttl)
  end
  local fields = {ticket, token, version, fence, read_memory(found[2], client_of(ticket))}
  local heard = notify(ticket, table.concat(fields, ' '))
  if type(heard) == 'number' and heard > 0 then
    dequeue(key, ticket)
    return true
  end

  -- The waiter has gone, or cannot be told, so it must not keep the key.
  redis.call('DEL', key, PAYLOAD .. token, standing_of(ticket), due ~= '' and RECORD .. key or key)
  if due ~= '' then
    redis.call('ZREM', INDEX, key)
  end
  return false
end

-- Tells the waiter that is next but one to claim again, unless its claim will still stand. So in a long queue too, each
-- claim is sent while the lock is with the waiter before. Earlier releases, whose lives have one field, leave no claims.
local function prompt(ticket)
  effort_left = effort_left - 2
  if is_reader(ticket) or count_of(ticket) > 1 or redis.call('PTTL', standing_of(ticket)) >= SOON then
    return
  end
  local state = string.match(read_lives({ticket})[1] or '', '^(%d) ')
  if state == LISTENING or state == RESTING then
    notify(ticket)
  end
end

-- Passes a vacant key on to the first waiter, by a grant or else by a notice. `caller` is as for `share_out`. The
-- tickets in `withdrawn` have a clean-up in this batch, which would miss a key that they got now.
local function pass_on(key, caller, withdrawn)
  if effort_left < EFFORT_KEPT then
    return share_out(key, room_of_lock(false), caller)
  end
  local first, second = unpack(redis.call('ZRANGE', QUEUE .. key, '0', '1'))
  if not first then
    return
  end
  if withdrawn[first] or (caller and first >= caller.ticket) or not grant_standing(key, first) then
    share_out(key, room_of_lock(false), caller)
  end
  if second and not caller then
    prompt(second)
  end
end
