-- What the claims of keys and of permits share.

local YES, NO, QUEUED, LOW_FENCE, RECORDED, DATA, OPEN = 1, 2, 3, 4, 5, 6, 7

-- The first waiter is told of many records, so that it can watch them. The others need only enough to see that they are
-- worth a stay.
local function most_records_for(ahead)
  return math.min(ahead.count == 0 and 100 or 4, math.max(records_left, 1))
end

-- `refusal` has a verdict, and may have the other fields that are read here.
local function reply_of(refusal, records)
  return report_records({refusal.verdict, refusal.time or -1, refusal.letters or '', refusal.holders or 0,
                         refusal.holder or '', refusal.length or 0}, records)
end

-- Returns the reply if the claim proposes a fence that is not above the floors of all its keys.
local function refusal_of_fence(bid)
  local floor = 0
  for i = bid.first, bid.fence and bid.last or 0 do
    floor = math.max(floor, floor_of(KEYS[i]))
  end
  return bid.fence and bid.fence.number <= floor and {LOW_FENCE, floor}
end

-- `is_unused` says that none of the keys has a record.
local function grant(bid, is_unused)
  for i = bid.first, bid.last do
    local key = KEYS[i]
    keep_key(key, not bid.has_key, bid.token, bid.ttl, bid.reading)
    if bid.fence then
      raise_floor(key, bid.fence)
    end
    -- A claim can be delayed on an old connection, and arrive after a renewal of its own lease. The newer record that
    -- the renewal wrote must then stay.
    local own = USES_RECORDS and not is_unused and (bid.reading or bid.has_key) and record_of(key, bid.token)
    if USES_RECORDS and not (own and own.version + 0 >= parse_record(key, bid.record).version + 0) then
      write_record(key, bid.reading, bid.record, own)
      add_to_index(index_entry(key, bid.token, bid.reading), bid.due)
    end
  end
  keep_payload(bid.token, bid.payload, bid.ttl)
end
