-- The claim of permits. Each is a lock of its own, because a quorum must agree on which ones the caller has.

-- Returns four values: a list with 1 for each vacant permit and 0 for each other, the number of vacant permits, the
-- keys of the permits that have a record but no key, and the keys of those that have both.
local function survey_permits(permits, pool)
  local keys, record_keys = {}, {}
  for number = 1, permits do
    keys[number], record_keys[number] = pool .. (number - 1), RECORD .. pool .. (number - 1)
  end
  local taken = redis.call('MGET', unpack(keys))
  local recorded = USES_RECORDS and redis.call('MGET', unpack(record_keys)) or {}
  local vacancies, vacant, keyless, held = {}, 0, {}, {}
  for number = 1, permits do
    if recorded[number] then
      table.insert(taken[number] and held or keyless, keys[number])
    end
    vacancies[number] = (taken[number] or recorded[number]) and 0 or 1
    vacant = vacant + vacancies[number]
  end
  return vacancies, vacant, keyless, held
end

-- Adds the permits' records to a refusal. Only so many fit, and those whose key has expired go first, since their
-- holders are probably dead and watching them frees a permit soonest.
local function report_permits(refusal, keyless, held)
  local records = {}
  for i = 1, math.min(#keyless + #held, MAX_REPORTED) do
    records[i] = sole_record(keyless[i] or held[i - #keyless])
  end
  return report_records(refusal, records)
end

local function claim_permits(bid, permits, pool, has_successor)
  local vacancies, vacant, keyless, held = survey_permits(permits, pool)
  local queue, spare = QUEUE .. pool, vacant - (bid.last - bid.first + 1)
  local ahead = blocker_of_open(queue, bid, spare + 1, vacant)
  local are_vacant, left = true, -1
  for i = bid.first, bid.last do
    -- The survey used MGET, which reports a key of another type as vacant. PTTL shows that such a key exists.
    local its = redis.call('PTTL', KEYS[i])
    are_vacant = are_vacant and its == -2 and vacancies[string.sub(KEYS[i], #pool + 1) + 1] == 1
    left = math.max(left, its)
  end
  if are_vacant and not ahead then
    grant(bid)
    tell_watchers(pool)
    dequeue(queue, bid.ticket)
    -- Permits are left over, so the first waiter is woken, unless another caller of this client claims next. That
    -- caller may have waited longer than any ticket, and its claim will wake the first waiter in turn.
    if spare > 0 and not has_successor then
      wake(queue, false)
    end
    return {YES, -1, table.concat(vacancies)}
  end
  if bid.ticket ~= '' then
    enqueue(queue, bid.ticket)
  end
  -- If the claim would have enough permits but for records whose keys are gone, the verdict is RECORDED, even when an
  -- older ticket is ahead. The claim of a lock does the same.
  local recorded_only = #keyless > 0 and spare + #keyless >= 0
  if ahead and not (recorded_only and spare < 0) then
    return report_permits(spare >= 0 and behind(ahead) or {QUEUED, -1, '', 0}, keyless, held)
  end
  local verdict = recorded_only and RECORDED or NO
  return report_permits({verdict, recorded_only and -1 or left, table.concat(vacancies), 0}, keyless, held)
end
