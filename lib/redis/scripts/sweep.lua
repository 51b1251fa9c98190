-- Looks at a page of the records that should have been renewed or released by now, and drops those that are over.
--
-- ARGV: the words of common.lua; the caller's wall clock; how long to put off the next look.
-- Returns 1 if the next page should follow soon, or else 0, and then the records that are left.

--include common
--include index
--include readers
--include records

local PAGE = 500

local now, delay = tonumber(ARGV[4]), tonumber(ARGV[5])
local entries = redis.call('ZRANGE', INDEX, '-inf', ARGV[4], 'BYSCORE', 'LIMIT', 0, PAGE)
-- A holder whose clock was far ahead would otherwise leave its record there for good.
local far_off = string.format('(%.0f', now + 2 * delay)
for _, entry in ipairs(redis.call('ZRANGE', INDEX, far_off, '+inf', 'BYSCORE', 'LIMIT', 0, PAGE - #entries)) do
  entries[#entries + 1] = entry
end

local reader_prefix, left, alive = SIDE .. 'reader ', {}, 0
for _, entry in ipairs(entries) do
  local record
  if string.sub(entry, 1, #reader_prefix) == reader_prefix then
    local token, key = string.match(entry, '^(%S*) ?(.*)$', #reader_prefix + 1)
    record = record_of(key, token)
  else
    record = sole_record(entry)
  end
  if not record then
    redis.call('ZREM', INDEX, entry)
  elseif is_over(record) then
    drop_record(record)
  else
    alive = alive + (record.has_key and 1 or 0)
    -- A key that is still there is gone within the span, if its holder is dead.
    local later = now + (record.has_key and math.min(record.span, delay) or delay)
    add_to_index(index_entry(record.key, record.token, record.reading), string.format('%.0f', later))
    left[#left + 1] = record
  end
end
if #left > 0 then
  allow_writes_when_full()
  save_index()
end
-- Two clients whose clocks differ find each other's live leases due again and again, which is no reason to hurry.
return report_records({#entries == PAGE and alive < PAGE / 2 and 1 or 0}, left)
