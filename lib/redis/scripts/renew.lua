-- Renews a batch of keys.
--
-- KEYS: the keys.
-- ARGV: the words of common.lua; then runs of keys that are renewed alike. A run has its number of keys, the ttl, 'r'
--       for readers or 'w', the payload, the text of each record after its version, and when the index should list its
--       records as overdue. For each of its keys there follow the token and, where records count, the record's version.
-- Returns one letter per key: y if it held the token, r if it was vacant and holds it now, n if it is another's.

--include common
--include index

-- Defines and returns the function that renews any key, in any state. Defining it takes time, so that is put off until
-- the loop below meets a key that its fast paths cannot renew.
local function define_renew()
  --include clock
  --include readers
  --include records
  --include keep

  return function(key, token, ttl, reading, payload, version, text, due)
    local value = redis.pcall('GET', key)
    if value and value ~= (reading and MARKER or token) then
      return 'n'
    end
    local own = USES_RECORDS and record_of(key, token)
    if USES_RECORDS and not own and #records_against(key, reading, 1) > 0 then
      return 'n'
    end
    local letter = keep_key(key, not value, token, ttl, reading)
    -- A renewal can be delayed on an old connection, and arrive after a later one. It must not lower the version.
    if USES_RECORDS and (not own or tonumber(own.version) < tonumber(version)) then
      write_record(key, reading, text, own)
      add_to_index(index_entry(key, token, reading), due)
    end
    keep_payload(token, payload, ttl)
    return letter
  end
end

--include batch_keys
--include batches

local call, find, match = redis.call, string.find, string.match
allow_writes_when_full()
local values = call('MGET', unpack(keys_and_records))

local letters, seen, left_batch, renew, at, first, step = {}, {}, {}, nil, 4, 1, USES_RECORDS and 2 or 1
while first <= count do
  local size, ttl, kind, payload, ending, due = unpack(ARGV, at, at + 5)
  -- The fast paths serve writers without a payload. With records, the span must also equal the ttl. A longer span means
  -- that an earlier round promised more time, which a plain PEXPIRE would cut short.
  local is_usual = kind == 'w' and payload == '' and (not USES_RECORDS or match(ending, '%d+') == ttl)
  at = at + 6
  for i = first, first + size - 1 do
    local key, token, version, old = KEYS[i], ARGV[at], ARGV[at + 1], values[count + i]
    local text = USES_RECORDS and token .. ' ' .. version .. ending
    -- What MGET has read is out of date for a key that has come up before in this batch.
    local has_key = is_usual and values[i] == token and not seen[key]
    local old_version = has_key and old and find(old, token, 1, true) == 1 and match(old, '^ (%d+) ', #token + 1)
    letters[i], seen[key], at = 'y', true, at + step
    if old_version and old_version + 0 < version + 0 then
      -- The version shows that no later round has run on this node, and the span that no earlier one promised more. So
      -- PEXPIRE cannot shorten what the holder counts on.
      call('PEXPIRE', key, ttl)
      call('SET', keys_and_records[count + i], text)
      add_to_index(key, due)
      local batch = batch_in(old)
      if batch then
        left_batch[batch] = (left_batch[batch] or 0) + 1
      end
    elseif has_key and not USES_RECORDS then
      if call('PTTL', key) < ttl + 0 then
        call('PEXPIRE', key, ttl)
      end
    else
      renew = renew or define_renew()
      letters[i] = renew(key, token, ttl, kind == 'r', payload, version, text, due)
    end
  end
  first = first + size
end
save_index()
for batch, records in pairs(left_batch) do
  leave_batch(batch, records)
end
return table.concat(letters)
