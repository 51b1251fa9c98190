-- Which permits of a pool are vacant. A *map* has one letter for each permit.
--
-- A survey reads every permit, which takes milliseconds for the largest pool. So the map of a large pool is stored for
-- a moment, and grants and releases keep it up to date. It is only a hint: a claim checks the keys that it takes.

local HELD, VACANT, KEYLESS = '0', '1', '2'
local MOST_UNSTORED, MAP_LIFE = 16, '100'

-- A map with no permit in use cannot keep a caller out, so it lasts longer. `redlock watch` reads it for every name.
local IDLE_MAP_LIFE = '1000'

local function is_idle(map)
  return not string.find(map, '[^' .. VACANT .. ']')
end

local function map_key(pool)
  return SIDE .. '@vacancies@' .. pool
end

-- Returns the letters of `count` permits, from the number `first` on.
local function read_permits(pool, first, count)
  local keys, letters, places, record_keys = {}, {}, {}, {}
  for i = 1, count do
    -- This is several times as fast as letting Lua turn the number into text.
    keys[i] = pool .. string.format('%d', first + i - 1)
  end
  for i, value in ipairs(redis.call('MGET', unpack(keys))) do
    letters[i] = value and HELD or VACANT
    if USES_RECORDS and not value then
      places[#places + 1], record_keys[#places + 1] = i, RECORD .. keys[i]
    end
  end
  for i, record in ipairs(#places > 0 and redis.call('MGET', unpack(record_keys)) or places) do
    letters[places[i]] = record and KEYLESS or VACANT
  end
  return table.concat(letters)
end

local function survey(pool, permits)
  local map = read_permits(pool, 0, permits)
  if permits > MOST_UNSTORED then
    redis.pcall('SET', map_key(pool), map, 'PX', is_idle(map) and IDLE_MAP_LIFE or MAP_LIFE)
  end
  return map
end

-- Returns the map, and whether it comes from a new survey.
local function map_of(pool, permits)
  local stored = permits > MOST_UNSTORED and redis.call('GET', map_key(pool))
  if stored and #stored >= permits then
    return string.sub(stored, 1, permits), false
  end
  return survey(pool, permits), true
end

-- Returns where the letter of a permit's key is in the map.
local function place_of(key, pool)
  return string.sub(key, #pool + 1) + 1
end

-- Sets the letter of each of the permits' keys in the stored map, if there is one.
local function mark_permits(pool, keys, letter)
  local map = redis.call('GET', map_key(pool))
  if map then
    local expiry = is_idle(map) and {'PX', MAP_LIFE} or {'KEEPTTL'}
    for _, key in ipairs(keys) do
      local at = place_of(key, pool)
      map = at <= #map and string.sub(map, 1, at - 1) .. letter .. string.sub(map, at + 1) or map
    end
    redis.call('SET', map_key(pool), map, unpack(expiry))
  end
end

-- Counts a letter by its runs, since most maps are nearly all of one letter.
local function count_letters(map, letter)
  local count, at, run = 0, string.find(map, letter, 1, true), '^' .. letter .. '+'
  while at do
    local _, last = string.find(map, run, at)
    count, at = count + last - at + 1, string.find(map, letter, last + 1, true)
  end
  return count
end

-- Adds the keys of the permits that have this letter to a list, until that is `limit` long.
local function add_permits(keys, pool, map, letter, limit)
  local at = string.find(map, letter, 1, true)
  while at and #keys < limit do
    keys[#keys + 1], at = pool .. string.format('%d', at - 1), string.find(map, letter, at + 1, true)
  end
  return keys
end
