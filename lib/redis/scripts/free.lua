-- The compare-delete of a release. It leaves `values`, which has what the keys and records held, `letters`,
-- `all_were_in_batches`, and the `ending` of the last usual record.

--include batch_keys
--include batches

local call, listed = redis.call, #keys_and_records
keys_and_records[listed + 1] = WATCHED
local values = call('MGET', unpack(keys_and_records))

-- The usual key holds its token and has its record, and a few commands free any number of those. The others, such as
-- readers and keys that were never won, are listed in `unusual` and handled one by one.
local unusual, to_unlist, left_batch = {}, {}, {}
local ending, batch = ' ', nil
for i = 1, count do
  local token, text = ARGV[i + 3], values[count + i]
  local is_usual = values[i] == token
  -- Records that were written together differ only in their tokens, so most are known by the ending of the last.
  if is_usual and USES_RECORDS and text ~= token .. ending then
    is_usual = text and string.sub(text, 1, #token + 1) == token .. ' '
    if is_usual then
      ending, batch = string.sub(text, #token + 1), batch_in(text)
    end
  end
  if not is_usual then
    unusual[#unusual + 1] = i
  elseif batch then
    left_batch[batch] = (left_batch[batch] or 0) + 1
  elseif USES_RECORDS then
    to_unlist[#to_unlist + 1] = KEYS[i]
  end
end

local all_were_in_batches = USES_RECORDS and #unusual + #to_unlist == 0

-- The letters of the reply. This stays nil if every key held its token.
local letters
local to_delete = keys_and_records
if #unusual > 0 then
  --include clock
  --include readers
  --include records

  letters, to_delete = {}, {}
  for _, i in ipairs(unusual) do
    local key, token, text = KEYS[i], ARGV[i + 3], values[count + i]
    if values[i] == token then
      call('DEL', key)
    end
    letters[i] = (values[i] == token or (values[i] == MARKER and remove_reader(key, token))) and 'y' or 'n'
    local record = USES_RECORDS and record_of(key, token)
    if record then
      drop_record(record)
    end
    if USES_RECORDS and (not text or batch_in(text)) then
      -- A plain acquire adds its key to the index even if its SET is refused. No record needs that entry, so it goes.
      to_unlist[#to_unlist + 1] = key
    end
  end
  for i = 1, count do
    if not letters[i] then
      letters[i], to_delete[#to_delete + 1] = 'y', KEYS[i]
      to_delete[#to_delete + 1] = USES_RECORDS and keys_and_records[count + i] or nil
    end
  end
  listed = #to_delete
end

-- If fewer keys are deleted, a lease has come up twice, and its record must not be counted twice.
if listed > 0 and call('DEL', unpack(to_delete, 1, listed)) == listed then
  for id, records in pairs(left_batch) do
    leave_batch(id, records)
  end
end
if #to_unlist > 0 then
  call('ZREM', INDEX, unpack(to_unlist))
end
