-- What the claims of keys and of permits share.

local YES, NO, QUEUED, LOW_FENCE, RECORDED, DATA = 1, 2, 3, 4, 5, 6
local MAX_REPORTED = 100

-- A ticket for several names or permits reserves the open ones while it waits for the rest. Returns its arrival, or 0
-- for any other ticket.
local function reservation_of(ticket)
  return count_of(ticket) > 1 and tonumber(arrival_of(ticket)) or 0
end

-- As `blocker`, for a claim that has found something open, and so many keys vacant. It may pass the reservations up to
-- `bid.passes`.
local function blocker_of_open(queue, bid, places, vacant)
  local ahead = blocker(queue, bid.ticket, bid.reading, places)
  if ahead and count_of(ahead) <= vacant then
    -- The key expired, or another library released it, so nobody has told the head. It may also be dead.
    wake(queue, false)
    ahead = blocker(queue, bid.ticket, bid.reading, places)
  end
  local reservation = ahead and reservation_of(ahead) or 0
  return (reservation == 0 or reservation > bid.passes) and ahead or nil
end

-- Nothing wakes a writer while readers hold the key, nor a caller that waits for something else too. So its life is
-- cut, or a dead one would keep others out for all of it.
local function behind(ticket)
  return {QUEUED, cut_life(ticket, LIFE_UNTIL_POLL), '', reservation_of(ticket)}
end

local function grant(bid)
  for i = bid.first, bid.last do
    local key = KEYS[i]
    keep_key(key, true, bid.token, bid.ttl, bid.reading)
    -- A reader's claim that was held up on an old connection can come after its own renewal.
    if USES_RECORDS and not (bid.reading and record_of(key, bid.token)) then
      write_record(key, bid.reading, bid.record)
      add_to_index(index_entry(key, bid.token, bid.reading), bid.due)
    end
  end
  keep_payload(bid.token, bid.payload, bid.ttl)
end
