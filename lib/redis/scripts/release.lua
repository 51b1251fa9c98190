-- Compare-deletes a batch of keys with their records and payloads, then wakes whoever is next or watches.
--
-- KEYS: the keys.
-- ARGV: the three words that records.lua expects, of which the second is '1' if the client listens; one token per key;
--       then, for each key whose caller has a ticket, a pool or a payload: the key's index, the ticket, the pool, '1'
--       if the caller keeps waiting, and '1' if it has a payload. Of a lease's permits, only the first has these.
-- Returns one letter per key: y if it held the token, or else n.

local count = #KEYS
local wanted, places = {unpack(KEYS)}, {unpack(KEYS)}
for i = 1, count do
  wanted[count + i] = WALL_TIME and RECORD .. KEYS[i]
end

-- A batch takes the same few commands however long it is, unless it has readers or keys that were never won.
local values = redis.call('MGET', unpack(wanted))
local letters, mine, unlisted = {}, {}, {}
for i = 1, count do
  local key, token, text = KEYS[i], ARGV[i + 3], values[count + i]
  if values[i] == token then
    mine[#mine + 1] = key
    letters[i] = 'y'
  else
    letters[i] = values[i] == MARKER and remove_reader(key, token) and 'y' or 'n'
  end
  if text and string.find(text, token, 1, true) == 1 and string.byte(text, #token + 1) == 32 then
    mine[#mine + 1], unlisted[#unlisted + 1] = wanted[count + i], key
  elseif WALL_TIME then
    local record = record_of(key, token)
    if record then
      drop_record(record)
    end
    -- A plain SET lists its key in the index even if it is refused.
    unlisted[#unlisted + 1] = not text and key or nil
  end
end
if #mine > 0 then
  redis.call('DEL', unpack(mine))
end
if #unlisted > 0 then
  redis.call('ZREM', INDEX, unpack(unlisted))
end

local tickets, staying = {}, {}
for at = count + 4, #ARGV, 5 do
  local i = tonumber(ARGV[at])
  tickets[i], staying[i] = ARGV[at + 1], ARGV[at + 3] == '1'
  if ARGV[at + 2] ~= '' then
    places[i] = ARGV[at + 2]
  end
  if ARGV[at + 4] == '1' then
    redis.call('DEL', payload_of(ARGV[i + 3]))
  end
  -- A grant took the ticket out of the queue, so giving the key back puts it in again.
  if staying[i] and letters[i] == 'y' then
    enqueue(queue_of(places[i]), tickets[i])
  end
end

local lists, queue_prefix, watchers_prefix = {}, queue_of(''), watchers_of('')
for i = 1, count do
  lists[i], lists[count + i] = queue_prefix .. places[i], watchers_prefix .. places[i]
end
if redis.call('EXISTS', unpack(lists)) > 0 then
  for i = 1, count do
    local queue, ticket = lists[i], tickets[i] or ''
    if not staying[i] then
      dequeue(queue, ticket)
      wake_if_open(queue, KEYS[i])
    elseif letters[i] == 'y' and blocker(queue, ticket, is_reader(ticket), 1) then
      -- Only for an older ticket, or waiters would wake each other for ever behind a holder of a bare quorum.
      wake_if_open(queue, KEYS[i])
    end
    tell_watchers(places[i])
  end
end
return table.concat(letters)
