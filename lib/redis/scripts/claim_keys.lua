-- The claim of a writer or a reader.

-- If several keys of one claim are refused for different reasons, the reply gives the verdict of the highest weight.
local WEIGHT = {[RECORDED] = 1, [QUEUED] = 2, [NO] = 3, [DATA] = 4}

-- Finds what keeps the claim from one key. Returns a table with:
--   letter         'h' if the key or a record is held, 'q' if an older ticket comes first, and '-' if nothing does
--   verdict, time  those of the refusal, if there is one
--   records        the other leases' records
--   value, left    what the key holds, and for how long
--   record         the text of its record, unless that is readers'
--   is_first       whether no ticket is ahead of the caller
local function look_at(key, bid)
  local found = redis.call('MGET', key, RECORD .. key)
  -- A release has granted an earlier claim with this token, so the caller is past the queue.
  if bid.stands and found[1] == bid.token and not (found[2] and parse_record(key, found[2]).token ~= bid.token) then
    bid.has_key = true
    return {letter = '-', records = {}, is_first = true}
  end
  local value, left = found[1], redis.call('PTTL', key)
  local is_taken = left ~= -2 and not (bid.reading and value == MARKER)
  -- A writer's record is reported even while the key exists. The caller can then start to watch it at once, and if the
  -- holder is dead, the watch ends at about the time when the key expires.
  local records = {USES_RECORDS and found[2] and parse_record(key, found[2], false) or nil}
  local may_have_readers = USES_RECORDS and not found[2] and not bid.reading
  local is_held = is_taken or #records > 0 or (may_have_readers and redis.call('EXISTS', RECORD .. key) == 1)
  local room = is_held and {free = 0} or room_of_lock(value)
  local ahead = share_out(key, room, bid)
  if may_have_readers and is_held and (ahead.count == 0 or not is_taken) then
    records = records_against(key, false, most_records_for(ahead))
  end

  local look = {letter = 'h', records = note_keys(records, value), value = value, left = left, record = found[2],
                is_first = ahead.count == 0}
  if is_taken then
    look.verdict = left == -1 and DATA or look.is_first and NO or QUEUED
    look.time = look.is_first and left or -1
  elseif is_held then
    look.verdict, look.time = RECORDED, -1
  elseif not fits(room, bid.reading, 1) then
    look.letter, look.verdict, look.time = 'q', QUEUED, time_behind(ahead)
  else
    look.letter = '-'
  end
  return look
end

-- Returns the reply if the claim is refused, and then what was found at each of its keys. The claim needs them all, so
-- the longest wait is reported.
local function refusal_of(bid)
  local refusal, looks, letters, records = {time = -1, length = 0}, {}, {}, {}
  for i = bid.first, bid.last do
    local look = look_at(KEYS[i], bid)
    looks[i], letters[#letters + 1] = look, look.letter
    if look.verdict then
      refusal.verdict = WEIGHT[look.verdict] > (WEIGHT[refusal.verdict] or 0) and look.verdict or refusal.verdict
      refusal.time = refusal.verdict == DATA and -1 or math.max(refusal.time, look.time)
    end
    refusal.length = math.max(refusal.length, length_for(KEYS[i], bid.ticket, look.is_first))
    if look.letter == 'h' and look.left >= 0 and not refusal.holder then
      refusal.holders, refusal.holder = holder_of_lock(KEYS[i], look.value, look.left)
    end
    for _, record in ipairs(look.records) do
      records[#records + 1] = record
    end
  end
  refusal.letters = table.concat(letters)
  return refusal.verdict and reply_of(refusal, records), looks
end

-- The ticket joins the queue of every name, which reserves the free ones. All queues sort by arrival, so the oldest
-- ticket is first in all of its queues, and two tickets can never wait for each other. A caller that has given its
-- reservation up waits at one name only, and leaves the others to those behind it.
local function wait_for_keys(bid, looks)
  local waiter, is_listed = parse_waiter(bid.waiter), false
  keep_alive(bid.ticket, waiter)
  if bid.stands then
    local fence, due = bid.fence and bid.fence.text or '0', USES_RECORDS and bid.due or ''
    local terms = {bid.ttl, fence, due, bid.record, bid.payload}
    redis.call('SET', standing_of(bid.ticket), table.concat(terms, ' '), 'PX', bid.stands)
  end
  for i = bid.first, bid.last do
    local key, look = KEYS[i], looks[i]
    list_alone(key, look.record)
    if bid.waits_at == '' or bid.waits_at == key then
      enqueue(key, bid.ticket, waiter, look.is_first, look.verdict and not is_listed)
      is_listed = is_listed or look.verdict
    elseif dequeue(key, bid.ticket, true) and (look.left == -2 or look.value == MARKER) then
      share_out(key, room_of_lock(look.value))
    end
  end
end

local function is_in_use(bid)
  for i = bid.first, bid.last do
    local key = KEYS[i]
    if redis.call('EXISTS', key, QUEUE .. key, WATCHERS .. key, USES_RECORDS and RECORD .. key or key) > 0 then
      return true
    end
  end
  return false
end

local function claim_keys(bid)
  -- A waiter's claim for one key has failed on the fast path already, unless it has a payload.
  local in_use = (bid.first == bid.last and bid.ticket ~= '' and not bid.reading) or is_in_use(bid)
  if in_use then
    local refusal, looks = refusal_of(bid)
    if refusal and bid.ticket ~= '' then
      wait_for_keys(bid, looks)
    end
    if refusal then
      return refusal
    end
  end
  if bid.is_poll then
    return {OPEN, -1}
  end
  local too_low = refusal_of_fence(bid)
  if too_low then
    return too_low
  end
  grant(bid, not in_use)
  local is_piece = count_of(bid.ticket) > bid.last - bid.first + 1
  for i = bid.first, bid.last do
    if in_use then
      -- Only the front of the queue has been woken, so each reader that leaves it wakes the one that moves up.
      if dequeue(KEYS[i], bid.ticket, is_piece) and bid.reading then
        share_out(KEYS[i], room_of_lock(MARKER))
      end
      tell_watchers(KEYS[i])
    end
  end
  return YES
end
