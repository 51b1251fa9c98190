-- Reports the lock, the permits and the live tickets of one name.

local pool, permits = side .. 'permit:' .. wanted .. ':', {}
report_key(prefix .. wanted, '', nil, 10000)
for i = 1, 1000 do
  permits[i] = pool .. (i - 1)
end
for i, taken in ipairs(redis.call('MGET', unpack(permits))) do
  if taken then
    report_key(permits[i], '', i - 1, 1)
  end
end
for _, key in ipairs({prefix .. wanted, pool}) do
  for _, ticket in ipairs(redis.call('ZRANGE', side .. 'queue:' .. key, 0, 9999)) do
    if redis.call('EXISTS', side .. 'ticket:' .. ticket) == 1 then
      report('q', 0, 0, '', ticket)
    end
  end
end
return rows
