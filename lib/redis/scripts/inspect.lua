-- Reports the lock, the permits and the live tickets of one name.

local pool, keys = side .. 'permit:' .. wanted .. ':', {}
report_key(prefix .. wanted, '', nil, 10000)
report_lone_records(prefix .. wanted, '', nil, 10000)
for i = 1, 1000 do
  keys[i], keys[1000 + i] = pool .. (i - 1), RECORD .. pool .. (i - 1)
end
local values = redis.call('MGET', unpack(keys))
for i = 1, 1000 do
  if values[i] then
    report_key(keys[i], '', i - 1, 1)
  end
  if values[1000 + i] then
    report_lone_records(keys[i], '', i - 1, 1)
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
