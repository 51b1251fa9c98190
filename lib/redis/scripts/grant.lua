-- What the claims of keys and of permits share.

local YES, NO, QUEUED, LOW_FENCE, RECORDED, DATA = 1, 2, 3, 4, 5, 6
local MAX_REPORTED = 100

-- A ticket for several names or permits reserves the open ones while it waits for the rest. Returns its arrival, or 0
-- for any other ticket.
local function reservation_of(ticket)
  return count_of(ticket) > 1 and tonumber(arrival_of(ticket)) or 0
end

-- Returns the older ticket that keeps a claim from keys that it could otherwise take, or nil. `places` is as for
-- `blocker`, and `vacant` is the number of vacant keys. A reservation does not count if it arrived no later than
-- `bid.passes`.
local function blocker_of_open(queue, bid, places, vacant)
  local ahead = blocker(queue, bid.ticket, bid.reading, places)
  if ahead and count_of(ahead) <= vacant then
    -- That ticket could be served, and yet it still waits. Either nobody told it, because the key expired or another
    -- library released it, or its client is dead. Waking it settles both cases.
    wake(queue, false)
    ahead = blocker(queue, bid.ticket, bid.reading, places)
  end
  local reservation = ahead and reservation_of(ahead) or 0
  return (reservation == 0 or reservation > bid.passes) and ahead or nil
end

-- Returns the refusal for a claim that must let an older ticket go first. That ticket may get no notice, if it is a
-- writer's while readers hold the key, or if it waits for other names too. So its life is cut here to the time until
-- its next poll. Otherwise the ticket of a dead client would keep others out for its whole life.
local function behind(ticket)
  return {QUEUED, cut_life(ticket, LIFE_UNTIL_POLL), '', reservation_of(ticket)}
end

local function grant(bid)
  for i = bid.first, bid.last do
    local key = KEYS[i]
    keep_key(key, true, bid.token, bid.ttl, bid.reading)
    -- A reader's claim can be delayed on an old connection, and arrive after that reader's renewal. The newer record
    -- that the renewal wrote must then stay.
    if USES_RECORDS and not (bid.reading and record_of(key, bid.token)) then
      write_record(key, bid.reading, bid.record)
      add_to_index(index_entry(key, bid.token, bid.reading), bid.due)
    end
  end
  keep_payload(bid.token, bid.payload, bid.ttl)
end
