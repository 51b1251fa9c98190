-- Drops the records that have been watched for long enough, and stores for how long others have been. A record that has
-- been renewed since the caller saw it is left alone.
--
-- ARGV: the words of common.lua; the caller's wall clock; then for each record its key, its token, the version that was
--       seen, and the time that it has been watched, or nothing to drop it.
-- Returns y.

--include common
--include index
--include clock
--include readers
--include records

-- The stored map of a pool must not go on showing a record that has been dropped.
local function forget_map(key)
  local start = SIDE .. '@permit@'
  if string.sub(key, 1, #start) == start then
    redis.call('DEL', SIDE .. '@vacancies@' .. string.match(key, '^.*:'))
  end
end

allow_writes_when_full()
for at = 5, #ARGV, 4 do
  local record, version, watched = record_of(ARGV[at], ARGV[at + 1]), tonumber(ARGV[at + 2]), ARGV[at + 3]
  -- A record that is older than the one seen, as after a rollback, promised no more, so it is dropped too. But watched
  -- time is stored only on the very version that was watched.
  if record and watched == '' and tonumber(record.version) <= version then
    drop_record(record)
    forget_map(record.key)
  elseif record and watched ~= '' and record.start and tonumber(record.version) == version then
    if tonumber(watched) > tonumber(record.watched) then
      write_record(record.key, record.reading, record.start .. ' ' .. watched, record)
    end
    -- A sweep may have postponed the record's entry in the index, because this caller was watching it. The caller may
    -- be about to close, so the entry is made due now, for other clients to find.
    add_to_index(index_entry(record.key, record.token, record.reading), ARGV[4])
  end
end
save_index()
return 'y'
