-- The grant inside a release. A waiter's refused claim *stands* for a moment, and a release in that time gives it the
-- key. The notice is then this node's vote, which saves the waiter a round trip.

-- Gives a vacant key to the ticket, if its claim stands and nothing is in the way. Returns whether it did.
local function grant_standing(key, ticket, may_have_record)
  local call = redis.call
  local found = call('MGET', standing_of(ticket), SIDE .. '@stamp@')
  local ttl, fence, due, record, token, version, payload =
      string.match(found[1] or '', '^(%d+) (%d+) (%d*) ((%S+) (%d+) %d+ %d+) (.*)$')
  if not ttl or (due ~= '' and may_have_record and call('EXISTS', RECORD .. key) == 1) then
    return false
  end
  -- A grant takes about as long as this many notices.
  effort_left = effort_left - 20
  if fence ~= '0' then
    --include floors

    -- Other leases may have had higher fences since the waiter proposed its own. The nodes nearly always have the same
    -- floor, and the client counts only those that have come to the same fence. A floor that leaves too little room
    -- below 2^53 is left to a claim, since only the client can tell whether it is one node's mistake.
    local number = math.max(fence, floor_of(key) + 1)
    if number >= @floor_limit@ then
      return false
    end
    fence = string.format('%.0f', number)
    raise_floor(key, {text = fence, number = number})
    save_floors()
  end

  call('SET', key, token, 'NX', 'PX', ttl)
  if due ~= '' then
    call('ZADD', INDEX, due, key)
    call('SET', RECORD .. key, record)
  end
  if payload ~= '' then
    call('SET', PAYLOAD .. token, payload, 'PX', ttl)
  end
  -- The notice comes after the writes, since a script that fails half-way is not undone. It shows whether this node has
  -- kept its data, as every vote does: by the stamp's id, the count of checks, and the client's own count.
  local checks = redis.pcall('ZMSCORE', SIDE .. '@checks@', '@all_checks@', client_of(ticket), '')
  local heard = notify(ticket, table.concat({ticket, token, version, fence, string.match(found[2] or '', '^%d+') or '0',
                                             checks[1] or '0', checks[2] or checks[3] or '0'}, ' '))
  if type(heard) == 'number' and heard > 0 then
    return dequeue(key, ticket)
  end

  -- The waiter has gone, or cannot be told, so it must not keep the key.
  call('DEL', key, PAYLOAD .. token, standing_of(ticket))
  if due ~= '' then
    call('DEL', RECORD .. key)
    call('ZREM', INDEX, key)
  end
  return false
end

-- Tells the waiter that is next but one to claim again, unless its claim stands for at least half of the longest time.
-- So in a long queue too, each claim is sent while the lock is with the waiter before. A waiter that can leave no
-- standing claim is told only if it rests, since it must now watch the holder. Earlier releases, whose lives have one
-- field, do neither.
local function prompt(ticket)
  effort_left = effort_left - 2
  local may_stand = not is_reader(ticket) and count_of(ticket) == 1
  if may_stand and redis.call('PTTL', standing_of(ticket)) >= @longest_stand_ms@ / 2 then
    return
  end
  local state = string.match(read_lives({ticket})[1] or '', '^(%d) ')
  if state == RESTING or (may_stand and state == LISTENING) then
    notify(ticket)
  end
end
