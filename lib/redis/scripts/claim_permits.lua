-- The claim of permits. Each is a lock of its own, because a quorum must agree on which ones the caller has.

local function are_vacant(keys)
  local all = {unpack(keys)}
  for i = 1, USES_RECORDS and #keys or 0 do
    all[#keys + i] = RECORD .. keys[i]
  end
  return redis.call('EXISTS', unpack(all)) == 0
end

local function are_vacant_in(map, pool, keys)
  for _, key in ipairs(keys) do
    if string.byte(map, place_of(key, pool)) ~= string.byte(VACANT) then
      return false
    end
  end
  return true
end

-- Returns the records that the caller should watch. Those whose key has expired go first, since their holders are
-- probably dead and watching them frees a permit soonest.
local function records_in(pool, map, limit, with_held)
  local keys = add_permits({}, pool, map, KEYLESS, limit)
  local keyless, record_keys, records = #keys, {}, {}
  for i, key in ipairs(with_held and add_permits(keys, pool, map, HELD, limit) or keys) do
    record_keys[i] = RECORD .. key
  end
  for i, text in ipairs(USES_RECORDS and #keys > 0 and redis.call('MGET', unpack(record_keys)) or {}) do
    if text then
      records[#records + 1] = parse_record(keys[i], text, false)
      records[#records].has_key = i > keyless
    end
  end
  return records
end

-- Adds the holder of the first permit that is held to the refusal. Returns the time that it has left, or -1.
local function add_holder(refusal, pool, map)
  local key = add_permits({}, pool, map, HELD, 1)[1]
  local left = key and redis.call('PTTL', key) or -1
  if left >= 0 then
    refusal.holders = count_letters(map, HELD)
    refusal.holder = row_of('p', left, place_of(key, pool) - 1, '', redis.call('MGET', key)[1] or '')
  end
  return math.max(left, -1)
end

local function grant_permits(bid, pool, keys)
  grant(bid)
  mark_permits(pool, keys, HELD)
  tell_watchers(pool)
end

-- A later piece of a claim goes by the map that the first has used, and leaves the records to that one.
local function claim_permits(bid, permits, pool, has_successor, is_later_piece)
  local keys = {unpack(KEYS, bid.first, bid.last)}
  local count = bid.is_poll and count_of(bid.ticket) or #keys
  local can_take = not bid.is_poll and are_vacant(keys)
  local too_low = can_take and refusal_of_fence(bid)
  if can_take and not too_low and not has_successor and redis.call('EXISTS', QUEUE .. pool) == 0 then
    grant_permits(bid, pool, keys)
    return YES
  end

  local map, is_fresh = map_of(pool, permits)
  if not is_fresh and not bid.is_poll and can_take ~= are_vacant_in(map, pool, keys) then
    map, is_fresh = survey(pool, permits), true
  end
  local vacant = count_letters(map, VACANT)
  local room = room_of_pool(vacant)
  local ahead = share_out(pool, room, bid)
  -- The stored map misses a permit that has expired, or that an older release has freed. The first waiter must not.
  if not is_fresh and not is_later_piece and ahead.is_queued and ahead.count == 0 and vacant < count then
    map, is_fresh = survey(pool, permits), true
    vacant = count_letters(map, VACANT)
    room = room_of_pool(vacant)
  end

  local has_room = fits(room, false, count)
  if has_room and too_low then
    return too_low
  elseif has_room and can_take then
    grant_permits(bid, pool, keys)
    dequeue(pool, bid.ticket)
    -- The next waiters are woken for the permits that are left, unless another caller of this client claims next. That
    -- caller may have waited longer than any ticket. It needs the map, and its claim will wake the others in turn.
    if not has_successor then
      share_out(pool, room_of_pool(vacant - count))
    end
    return has_successor and {YES, -1, map} or YES
  end

  if bid.ticket ~= '' then
    local waiter = parse_waiter(bid.waiter)
    keep_alive(bid.ticket, waiter)
    enqueue(pool, bid.ticket, waiter, ahead.count == 0, not has_room)
    if ahead.count == 0 and vacant > 0 and not has_room and lets_others_pass(bid.ticket, waiter.life) then
      share_out(pool, room_of_pool(vacant))
    end
  end
  local refusal = {letters = (has_room or ahead.count == 0) and map or nil,
                   length = length_for(pool, bid.ticket, has_room or ahead.count == 0)}
  local left = add_holder(refusal, pool, map)
  if has_room then
    refusal.verdict, refusal.time = bid.is_poll and OPEN or NO, left
  elseif vacant >= count then
    refusal.verdict, refusal.time = QUEUED, time_behind(ahead)
  elseif vacant + count_letters(map, KEYLESS) >= count then
    -- The claim would have enough permits but for records whose keys are gone. That is the verdict even when an older
    -- ticket is ahead, as it is for a lock.
    refusal.verdict = RECORDED
  else
    refusal.verdict, refusal.time = ahead.count == 0 and NO or QUEUED, ahead.count == 0 and left or -1
  end
  local most_records = is_later_piece and 0 or most_records_for(ahead)
  return reply_of(refusal, records_in(pool, map, most_records, is_fresh and ahead.count == 0))
end
