-- The claim of permits. Each is a lock of its own, because a quorum must agree on which ones the caller has.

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

local function claim_permits(bid, permits, pool, has_successor)
  local vacancies, vacant, records, recorded_only = survey_permits(permits, pool)
  local queue, spare = QUEUE .. pool, vacant - (bid.last - bid.first + 1)
  local ahead = blocker_of_open(queue, bid, spare + 1, vacant)
  local are_vacant, left = true, -1
  for i = bid.first, bid.last do
    -- MGET takes a key of another type for vacant, and PTTL does not.
    local its = redis.call('PTTL', KEYS[i])
    are_vacant = are_vacant and its == -2 and vacancies[string.sub(KEYS[i], #pool + 1) + 1] == 1
    left = math.max(left, its)
  end
  if are_vacant and not ahead then
    grant(bid)
    tell_watchers(pool)
    dequeue(queue, bid.ticket)
    -- The next caller of the same client may be older than any ticket. Its claim wakes the head in turn.
    if spare > 0 and not has_successor then
      wake(queue, false)
    end
    return {YES, -1, table.concat(vacancies)}
  end
  if bid.ticket ~= '' then
    enqueue(queue, bid.ticket)
  end
  if ahead then
    return report_records(spare >= 0 and behind(ahead) or {QUEUED, -1, '', 0}, records)
  end
  local verdict = recorded_only and RECORDED or NO
  return report_records({verdict, recorded_only and -1 or left, table.concat(vacancies), 0}, records)
end
