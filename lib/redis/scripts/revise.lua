-- Drops records, or lowers their deadlines. A record that has been renewed since the caller saw it is left alone.
--
-- ARGV: the words of common.lua; then for each record its key, its token, the version that was seen,
--       and the new deadline, or 0 to drop it.
-- Returns y.

--include common
--include index
--include readers
--include records

allow_writes_when_full()
for at = 4, #ARGV, 4 do
  local record, deadline = record_of(ARGV[at], ARGV[at + 1]), ARGV[at + 3]
  if record and tonumber(record.version) <= tonumber(ARGV[at + 2]) then
    if deadline == '0' then
      drop_record(record)
    elseif tonumber(deadline) < tonumber(record.deadline) then
      local text = table.concat({record.token, record.version, record.span, deadline}, ' ')
      write_record(record.key, record.reading, text, record)
    end
  end
end
return 'y'
