-- Compare-deletes a batch of keys with their records and payloads, then passes each on to whoever is next, and wakes
-- whoever watches.
--
-- KEYS: the keys.
-- ARGV: the words of common.lua; one token per key; one word with "<index> <ticket> " for each key whose caller has a
--       ticket; then four words for each key that needs them:
--         its index
--         its plan: the word of `parse_waiter` if the caller goes on waiting for it, 'leaves' if it does so only for
--           another key, 'passes' if its client's next claim follows, or else nothing
--         '1' if it has a payload
--         "<count>:<permits, or 0>:<pool>" for the first of a lease's permits, which alone has a ticket
-- Returns one letter per key: y if it held the token, or else n.

--include common
--include free

local is_watched = values[#keys_and_records]

-- The fast paths. No waiter has met a record that is still in its batch. And most releases of a single key find nobody
-- waiting, or a first waiter whose claim stands.
local is_usual = #ARGV == count + 4 and not letters and not is_watched
if is_usual and all_were_in_batches then
  return string.rep('y', count)
elseif is_usual and count == 1 then
  local first, second = unpack(call('ZRANGE', QUEUE .. KEYS[1], '0', '1'))
  if not first then
    return 'y'
  end
  --include notices
  --include tickets
  --include pass_on

  -- The holder's ticket can still be queued if a renewal gave it the key here, which its first version rules out.
  local ticket = string.sub(ARGV[5], 3, -2)
  if string.sub(ending, 1, 3) ~= ' 1 ' then
    dequeue(KEYS[1], ticket)
  end
  if first ~= ticket and grant_standing(KEYS[1], first, not USES_RECORDS) then
    if second then
      prompt(second)
    end
    return 'y'
  end
end

-- `subjects[i]` is the name under which the waiters and watchers of KEYS[i] are listed: the key, or its pool if it is a
-- permit. `plans[i]` and `pools[i]` are as the arguments give them, or nil.
local subjects, plans, pools = {unpack(KEYS)}, {}, {}
for at = count + 5, #ARGV, 4 do
  local i = tonumber(ARGV[at])
  local size, permits, pool = string.match(ARGV[at + 3], '^(%d+):(%d+):(.*)$')
  subjects[i], plans[i] = pool or KEYS[i], ARGV[at + 1] ~= '' and ARGV[at + 1] or nil
  pools[i] = pool and {last = i + size - 1, permits = tonumber(permits)}
  if ARGV[at + 2] == '1' then
    redis.call('DEL', PAYLOAD .. ARGV[i + 3])
  end
end

local vacant_in
if next(pools) then
  --include vacancies

  for first, pool in pairs(pools) do
    local freed = {}
    for i = first, pool.last do
      freed[#freed + 1] = (not values[i] or values[i] == ARGV[i + 3]) and KEYS[i] or nil
    end
    mark_permits(subjects[first], freed, VACANT)
  end
  vacant_in = function(pool, permits)
    return count_letters(map_of(pool, permits), VACANT)
  end
end

-- The queue of KEYS[i] is at `i`. If any name is watched, its watchers are at `count + i`.
local lists = {unpack(KEYS)}
for i = 1, count do
  lists[i] = QUEUE .. subjects[i]
end
for i = 1, is_watched and count or 0 do
  lists[count + i] = WATCHERS .. subjects[i]
end
if next(plans) or redis.call('EXISTS', unpack(lists)) > 0 then
  --include wake_next
end
return letters and table.concat(letters) or string.rep('y', count)
