-- What the claims of keys and of permits share.

local YES, NO, QUEUED, LOW_FENCE, RECORDED, DATA = 1, 2, 3, 4, 5, 6
local MAX_REPORTED = 100

-- A caller that trusts no deadline starts to watch a record while its key is still there.
local WATCHES_HOLDERS = WALL_TIME == 0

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
    if WALL_TIME and not (bid.reading and record_of(key, bid.token)) then
      write_record(key, bid.reading, bid.record)
      index_record(key, bid.token, bid.reading, bid.due)
    end
  end
  keep_payload(bid.token, bid.payload, bid.ttl)
end
