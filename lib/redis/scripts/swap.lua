-- Gives the keys of one token to another, all or none, so that they are never vacant in between. If both tokens are
-- the same, that renews a lease which no process holds.
--
-- A swap that may take a vacant key comes from the lease's holder, who has stopped using the old token, so the new ttl
-- simply applies. Any other swap uses a handle. It may have been delayed while another process renewed that handle, so
-- it never shortens the key's expiry or the record's span.
--
-- KEYS: the keys of every swap.
-- ARGV: the words of common.lua; then for each swap its number of keys, the old token and its kind,
--       the new token and its kind, the ttl, the payload, and '1' if it may take a vacant key. A kind is 'r' for a
--       reader or 'w'. Where records count, these are followed by the record's text, and by when the index should list
--       it as overdue.
-- Returns one letter per key: y if all held the old token, r if some were vacant, and n if nothing was changed.

--include common
--include index
--include clock
--include readers
--include records
--include keep

local function letter_of(key, swap)
  local value = redis.pcall('GET', key)
  if value and value ~= (swap.was_reading and MARKER or swap.old) then
    return 'n'
  end
  -- If the old token has no record here, a swap by handle is refused. A new record would count its versions from the
  -- start, and a client that had watched the same version before would drop it too early. The holder's swap may write
  -- one, unless another lease's record is there.
  if USES_RECORDS and not record_of(key, swap.old) and
      (not swap.may_restore or #records_against(key, swap.was_reading, 1) > 0) then
    return 'n'
  end
  if value and (not swap.was_reading or has_reader(key, swap.old)) then
    return 'y'
  end
  return swap.may_restore and 'r' or 'n'
end

-- Returns the text of the record after a swap by handle. Any process may use a handle, so none of them knows the last
-- version, and the node adds one to it.
local function next_version(old, text)
  local new = parse_record(old.key, text, old.reading)
  return string.format('%s %.0f %.0f 0', new.token, old.version + 1, math.max(old.span, new.span))
end

local function swap_record(key, swap)
  local old = record_of(key, swap.old)
  if old then
    drop_record(old)
  end
  -- A reader's swap can be delayed on an old connection, and arrive after the new token's renewal. The newer record
  -- that the renewal wrote must then stay.
  if not record_of(key, swap.new) then
    write_record(key, swap.reading, swap.may_restore and swap.record or next_version(old, swap.record))
    redis.call('ZADD', INDEX, swap.due, index_entry(key, swap.new, swap.reading))
  end
end

local function time_left(key, swap)
  if swap.was_reading then
    return redis.call('ZMSCORE', readers_of(key), swap.old)[1] - node_time()
  end
  return redis.call('PTTL', key)
end

local function swap_key(key, swap)
  local ttl = swap.may_restore and swap.ttl or string.format('%.0f', math.max(swap.ttl, time_left(key, swap)))
  if not swap.was_reading then
    redis.call('DEL', key)
  elseif redis.call('EXISTS', key) == 1 then
    remove_reader(key, swap.old)
  end
  keep_key(key, true, swap.new, ttl, swap.reading)
  if USES_RECORDS then
    swap_record(key, swap)
  end
end

local function run(first, last, swap)
  local worst = 'y'
  for i = first, last do
    local letter = letter_of(KEYS[i], swap)
    if letter == 'n' then
      return letter
    end
    worst = letter == 'r' and letter or worst
  end
  for i = first, last do
    swap_key(KEYS[i], swap)
  end
  keep_payload(swap.new, swap.payload, swap.ttl)
  return worst
end

allow_writes_when_full()
local letters, first = {}, 1
for at = 4, #ARGV, USES_RECORDS and 10 or 8 do
  local count, old, old_kind, new, kind, ttl, payload, restores, record, due = unpack(ARGV, at, at + 9)
  local swap = {old = old, was_reading = old_kind == 'r', new = new, reading = kind == 'r', ttl = ttl,
                payload = payload, may_restore = restores == '1', record = record, due = due}
  letters[#letters + 1] = string.rep(run(first, first + count - 1, swap), count)
  first = first + count
end
return table.concat(letters)
