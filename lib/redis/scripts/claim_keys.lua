-- The claim of a writer or a reader.

-- If several keys of one claim are refused for different reasons, the reply gives the verdict of the highest weight.
local WEIGHT = {[RECORDED] = 1, [QUEUED] = 2, [NO] = 3, [DATA] = 4}

-- Finds what keeps the claim from one key. Returns a refusal or nil, a letter, and the other leases' records. The
-- letter is 'h' if the key or a record is held, 'q' if an older ticket comes first, and '-' if nothing is in the way.
local function obstacle(key, bid)
  local value = redis.pcall('GET', key)
  local taken = value and not (bid.reading and value == MARKER)
  -- The records are reported even while the key exists. The caller can then start to watch them at once, and if the
  -- holder is dead, the watch ends at about the time when the key expires.
  local records = USES_RECORDS and records_against(key, bid.reading, MAX_REPORTED) or {}
  if taken then
    local left, ahead = redis.call('PTTL', key), blocker(QUEUE .. key, bid.ticket, bid.reading, 1)
    return {left == -1 and DATA or ahead and QUEUED or NO, left, '', 0}, 'h', records
  end
  if #records > 0 then
    return {RECORDED, -1, '', 0}, 'h', records
  end
  local ahead = blocker_of_open(QUEUE .. key, bid, 1, value and 0 or 1)
  return ahead and behind(ahead), ahead and 'q' or '-', records
end

-- Merges the refusals for two keys. The claim needs both keys, so the longer wait is reported. A reservation is
-- reported only if both refusals are due to one, since passing it is no use while something else is in the way.
local function join(refusal, other)
  if not refusal then
    return other
  end
  local verdict = WEIGHT[other[1]] > WEIGHT[refusal[1]] and other[1] or refusal[1]
  local reservation = math.min(refusal[4], other[4]) > 0 and math.max(refusal[4], other[4]) or 0
  return {verdict, verdict == DATA and -1 or math.max(refusal[2], other[2]), '', reservation}
end

local function refusal_of(bid)
  local refusal, letters, records = nil, {}, {}
  for i = bid.first, bid.last do
    local its, letter, found = obstacle(KEYS[i], bid)
    refusal, letters[#letters + 1] = its and join(refusal, its) or refusal, letter
    for at = 1, math.min(#found, MAX_REPORTED - #records) do
      records[#records + 1] = found[at]
    end
  end
  if refusal and #letters > 1 then
    refusal[3] = table.concat(letters)
  end
  return refusal and report_records(refusal, records)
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
  local in_use = is_in_use(bid)
  local refusal = in_use and refusal_of(bid)
  if refusal and bid.ticket ~= '' then
    -- The ticket joins the queue of every name. All queues sort by arrival, so the oldest ticket is first in all of its
    -- queues, and two tickets can never wait for each other.
    for i = bid.first, bid.last do
      enqueue(QUEUE .. KEYS[i], bid.ticket)
    end
  end
  if refusal then
    return refusal
  end
  if bid.fence then
    local floor = 0
    for i = bid.first, bid.last do
      floor = math.max(floor, floor_of(KEYS[i]))
    end
    if bid.fence.number <= floor then
      return {LOW_FENCE, floor}
    end
  end
  grant(bid)
  for i = bid.first, bid.last do
    if bid.fence then
      raise_floor(KEYS[i], bid.fence)
    end
    if in_use then
      dequeue(QUEUE .. KEYS[i], bid.ticket)
      tell_watchers(KEYS[i])
    end
  end
  return YES
end
