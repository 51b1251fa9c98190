-- Lists the keys of a batch and their records, so that one MGET reads them all. KEYS[i] is at `i`. If the client uses
-- records, the record of KEYS[i] is at `count + i`.

local KEYS, ARGV, count = KEYS, ARGV, #KEYS
local keys_and_records = {unpack(KEYS)}
for i = 1, USES_RECORDS and count or 0 do
  keys_and_records[count + i] = RECORD .. KEYS[i]
end
