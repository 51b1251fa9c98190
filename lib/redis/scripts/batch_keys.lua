-- Lists a batch for one MGET. If records count, that of KEYS[i] is at `count + i`.

local KEYS, ARGV, count = KEYS, ARGV, #KEYS
local keys_and_records = {unpack(KEYS)}
for i = 1, USES_RECORDS and count or 0 do
  keys_and_records[count + i] = RECORD .. KEYS[i]
end
