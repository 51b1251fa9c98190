-- Tries a batch of claims, in order.
--
-- KEYS: the keys of every claim.
-- ARGV: the three words that records.lua expects, of which the second is '1' if the client listens; then for each claim
--       its token, ttl, fence, ticket and shape. Where records count, these are followed by the record's text and its
--       place in the index. The fence and the ticket may be empty. The shape is the number of exclusive keys, 'r' for a
--       reader, or "p<permits>:<pool>" for a permit.
-- Returns for each claim 1 if it is granted, or else {verdict, number, vacancies, record...}.

local YES, NO, QUEUED, LOW_FENCE, RECORDED, DATA = 1, 2, 3, 4, 5, 6
local MAX_REPORTED = 100

-- A caller that trusts no deadline starts to watch a record while its key is still there.
local WATCHES_HOLDERS = WALL_TIME == 0

-- Returns the refusal, if the key is taken, a record stands in for it, or an older ticket has first call on it.
local function obstacle(key, ticket, reading)
  local queue = queue_of(key)
  if redis.call('EXISTS', key, queue, WALL_TIME and RECORD .. key or key) == 0 then
    return nil
  end
  local value = redis.pcall('GET', key)
  local taken = value and not (reading and value == MARKER)
  local ahead = blocker(queue, ticket, reading, 1)
  local records = WALL_TIME and (WATCHES_HOLDERS or not taken) and live_records(key, reading, MAX_REPORTED, true) or {}
  if taken then
    local left = redis.call('PTTL', key)
    return report_records({left == -1 and DATA or ahead and QUEUED or NO, left, ''}, records)
  end
  if #records > 0 then
    return report_records({RECORDED, -1, ''}, records)
  end
  if ahead and not value then
    -- The key expired, or another library released it, so nobody has told the head. It may also be dead.
    wake(queue, false)
    ahead = blocker(queue, ticket, reading, 1)
  end
  if ahead then
    -- Nothing wakes a writer while readers hold the key, so a dead one would keep new readers out for its whole life.
    return {QUEUED, cut_life(ahead, LIFE_UNTIL_POLL)}
  end
  return nil, true
end

-- A reader's claim that was held up on an old connection can come after its own renewal.
local function add_record(key, token, reading, text, due)
  if WALL_TIME and not (reading and record_of(key, token)) then
    write_record(key, reading, text)
    index_record(key, token, reading, due)
  end
end

-- A caller waits in one queue only, so that it keeps nobody from its other keys.
local function wait_for(busy, first, last, ticket)
  for i = first, last do
    if i ~= busy and dequeue(queue_of(KEYS[i]), ticket) then
      wake_if_open(queue_of(KEYS[i]), KEYS[i])
    end
  end
  enqueue(queue_of(KEYS[busy]), ticket)
end

local function claim_keys(first, last, reading, token, ttl, fence, ticket, record, due)
  local floor, may_be_queued = 0, false
  for i = first, last do
    local refusal, queue_exists = obstacle(KEYS[i], ticket, reading)
    if refusal then
      if ticket ~= '' then
        wait_for(i, first, last, ticket)
      end
      return refusal
    end
    may_be_queued = may_be_queued or queue_exists
    if fence ~= '' then
      floor = math.max(floor, floor_of(KEYS[i]))
    end
  end
  if fence ~= '' and tonumber(fence) <= floor then
    return {LOW_FENCE, floor}
  end
  for i = first, last do
    if reading then
      add_reader(KEYS[i], token, ttl)
    else
      redis.call('SET', KEYS[i], token, 'NX', 'PX', ttl)
    end
    add_record(KEYS[i], token, reading, record, due)
    if fence ~= '' then
      raise_floor(KEYS[i], fence)
    end
    if may_be_queued then
      dequeue(queue_of(KEYS[i]), ticket)
    end
  end
  return YES
end

-- Returns for each permit 1 if it is vacant or else 0, how many are vacant, the records to report, and whether one of
-- those is all that keeps its permit.
local function survey_permits(permits, pool)
  local keys, record_keys = {}, {}
  for number = 1, permits do
    keys[number], record_keys[number] = pool .. (number - 1), RECORD .. pool .. (number - 1)
  end
  local taken = redis.call('MGET', unpack(keys))
  local recorded = WALL_TIME and redis.call('MGET', unpack(record_keys)) or {}
  local vacancies, vacant, records, recorded_only = {}, 0, {}, false
  for number = 1, permits do
    local record
    if recorded[number] and (not taken[number] or (WATCHES_HOLDERS and #records < MAX_REPORTED)) then
      record = live_records(keys[number], false, 1, true)[1]
    end
    if record and not taken[number] then
      -- These come first, since they are the ones that the caller can do something about.
      table.insert(records, 1, record)
      records[MAX_REPORTED + 1], recorded_only = nil, true
    elseif record then
      records[#records + 1] = record
    end
    vacancies[number] = (taken[number] or record) and 0 or 1
    vacant = vacant + vacancies[number]
  end
  return vacancies, vacant, records, recorded_only
end

-- Each permit is a lock of its own, because a quorum must agree on which one the caller has.
local function claim_permit(key, permits, pool, token, ttl, ticket, record, due)
  local vacancies, vacant, records, recorded_only = survey_permits(permits, pool)
  local queue = queue_of(pool)
  local ahead = blocker(queue, ticket, false, vacant)
  if ahead and vacant > 0 then
    wake(queue, false)
    ahead = blocker(queue, ticket, false, vacant)
  end
  local is_vacant = vacancies[string.sub(key, #pool + 1) + 1] == 1
  if not ahead and is_vacant and redis.call('SET', key, token, 'NX', 'PX', ttl) then
    add_record(key, token, false, record, due)
    if dequeue(queue, ticket) and vacant > 1 then
      wake(queue, false)
    end
    return {YES, -1, table.concat(vacancies)}
  end
  if ticket ~= '' then
    enqueue(queue, ticket)
  end
  if ahead then
    return report_records({QUEUED, -1, ''}, records)
  end
  if recorded_only then
    return report_records({RECORDED, -1, table.concat(vacancies)}, records)
  end
  return report_records({NO, redis.call('PTTL', key), table.concat(vacancies)}, records)
end

local replies, first = {}, 1
for at = 4, #ARGV, WALL_TIME and 7 or 5 do
  local token, ttl, fence, ticket, shape, record, due = unpack(ARGV, at, at + 6)
  local count = tonumber(shape)
  if count or shape == 'r' then
    local last = first + (count or 1) - 1
    replies[#replies + 1] = claim_keys(first, last, not count, token, ttl, fence, ticket, record, due)
  else
    local permits, pool = string.match(shape, '^p(%d+):(.*)$')
    replies[#replies + 1] = claim_permit(KEYS[first], tonumber(permits), pool, token, ttl, ticket, record, due)
  end
  first = first + (count or 1)
end
save_floors()
save_index()
return replies
