-- Compare-deletes a batch of keys with their records and payloads, then wakes whoever is next or watches.
--
-- KEYS: the keys.
-- ARGV: the words of common.lua; one token per key; one word with "<index> <ticket> " for each key whose caller has a
--       ticket; then, for each key that needs them: its index, 'stays' if the caller keeps waiting or 'passes' if its
--       client's next claim follows, '1' if it has a payload, and its pool. Of a lease's permits, only the first has a
--       ticket and a pool.
-- Returns one letter per key: y if it held the token, or else n.

--include common
--include batch_keys

local find, byte = string.find, string.byte
keys_and_records[#keys_and_records + 1] = WATCHED

-- The usual key holds its token and has its record, and a few commands free any number of those. The others, such as
-- readers and keys that were never won, are listed in `unusual` and handled one by one.
local values = redis.call('MGET', unpack(keys_and_records))
local is_watched = values[#keys_and_records]
local to_delete, size, to_unlist, unusual = {}, 0, {}, {}
for i = 1, count do
  local token, text = ARGV[i + 3], USES_RECORDS and values[count + i]
  local has_key = values[i] == token
  -- A record starts with its token and a space, which is byte 32.
  local has_record = text and find(text, token, 1, true) == 1 and byte(text, #token + 1) == 32
  if has_key then
    to_delete[size + 1], size = KEYS[i], size + 1
  end
  if has_record then
    to_delete[size + 1], size = keys_and_records[count + i], size + 1
    to_unlist[#to_unlist + 1] = KEYS[i]
  end
  if not has_key or (USES_RECORDS and not has_record) then
    unusual[#unusual + 1] = i
  end
end

-- The letters of the reply. This stays nil if every key held its token.
local letters
if #unusual > 0 then
  --include readers
  --include records

  letters = {}
  for i = 1, count do
    letters[i] = 'y'
  end
  for _, i in ipairs(unusual) do
    local key, token = KEYS[i], ARGV[i + 3]
    if values[i] ~= token and not (values[i] == MARKER and remove_reader(key, token)) then
      letters[i] = 'n'
    end
    local record = USES_RECORDS and record_of(key, token)
    if record then
      drop_record(record)
    end
    if USES_RECORDS and not values[count + i] then
      -- A plain acquire adds its key to the index even if its SET is refused. No record is there, so that entry goes.
      to_unlist[#to_unlist + 1] = key
    end
  end
end
if size > 0 then
  redis.call('DEL', unpack(to_delete))
end
if #to_unlist > 0 then
  redis.call('ZREM', INDEX, unpack(to_unlist))
end

-- `waited_for[i]` is the name under which the waiters and watchers of KEYS[i] are listed: the key, or its pool if it is
-- a permit. `plans[i]` is 'stays', 'passes' or nil, as the arguments give it.
local waited_for, plans = {unpack(KEYS)}, {}
for at = count + 5, #ARGV, 4 do
  local i, pool = tonumber(ARGV[at]), ARGV[at + 3]
  waited_for[i], plans[i] = pool ~= '' and pool or KEYS[i], ARGV[at + 1] ~= '' and ARGV[at + 1] or nil
  if ARGV[at + 2] == '1' then
    redis.call('DEL', PAYLOAD .. ARGV[i + 3])
  end
end

-- The queue of KEYS[i] is at `i`. If any name is watched, its watchers are at `count + i`.
local lists = {}
for i = 1, count do
  lists[i] = QUEUE .. waited_for[i]
end
for i = 1, is_watched and count or 0 do
  lists[count + i] = WATCHERS .. waited_for[i]
end
if next(plans) or redis.call('EXISTS', unpack(lists)) > 0 then
  --include notices
  --include tickets
  --include queue

  -- Wakes whoever could take the key as it is now. GET fails on a key of another type, which nobody can take.
  local function wake_if_open(queue, key)
    local value = redis.pcall('GET', key)
    if not value or value == MARKER then
      wake(queue, value == MARKER)
    end
  end

  local tickets, gave_back = {}, {}
  for index, ticket in string.gmatch(ARGV[count + 4], '(%d+) (%S+) ') do
    local i = tonumber(index)
    tickets[i], gave_back[i] = ticket, plans[i] == 'stays' and (not letters or letters[i] == 'y')
    -- This node granted the claim, and so removed the ticket, but the caller won no quorum and goes on waiting. Its
    -- ticket is queued again as it gives the key back.
    if gave_back[i] then
      enqueue(lists[i], tickets[i])
    end
  end
  for i = 1, count do
    local queue, ticket = lists[i], tickets[i] or ''
    if plans[i] ~= 'stays' then
      dequeue(queue, ticket)
      -- With 'passes', nobody is woken here: the client's next claim wakes the first waiter if that is older. But a
      -- claim does not wake a ticket for several names, so such a ticket is woken now.
      if plans[i] ~= 'passes' or count_of(ticket_at(queue, 0) or '') > 1 then
        wake_if_open(queue, KEYS[i])
      end
    elseif gave_back[i] and blocker(queue, ticket, is_reader(ticket), 1) then
      -- A caller that gives a key back wakes the first waiter only if that is older than itself. Otherwise, while a
      -- holder has a bare quorum, waiters would take the other nodes in turn and wake each other for ever.
      wake_if_open(queue, KEYS[i])
    end
    if is_watched then
      tell_watchers(waited_for[i])
    end
  end
end
return letters and table.concat(letters) or string.rep('y', count)
