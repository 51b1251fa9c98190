-- Reports the lock, the permits and the live tickets of one name.

--include common
--include readers
--include records
--include keep
--include tickets
--include entries

report_lock_and_permits(10000, 1000)
for _, key in ipairs({prefix .. wanted, pool}) do
  for _, ticket in ipairs(redis.call('ZRANGE', QUEUE .. key, 0, 9999)) do
    if redis.call('EXISTS', life_of(ticket)) == 1 then
      report('q', 0, 0, '', ticket)
    end
  end
end
return rows
