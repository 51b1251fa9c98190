-- Which permits of a pool are vacant. A *map* has one letter for each permit.
--
-- A survey reads every permit, which takes a millisecond for the largest pool. So the map of a large pool is stored for
-- a moment, and grants and releases keep it up to date. It is only a hint: a claim checks the keys that it takes.

local HELD, VACANT, KEYLESS = '0', '1', '2'
local MOST_UNSTORED, MAP_LIFE = 16, '100'

local function map_key(pool)
  return SIDE .. '@vacancies@' .. pool
end

local function survey(pool, permits)
  local keys, record_pool, letters = {}, RECORD .. pool, {}
  for i = 1, permits do
    -- This is several times as fast as letting Lua turn the number into text.
    local number = string.format('%d', i - 1)
    keys[i], keys[permits + i] = pool .. number, USES_RECORDS and record_pool .. number or nil
  end
  local values = redis.call('MGET', unpack(keys, 1, USES_RECORDS and 2 * permits or permits))
  for i = 1, permits do
    letters[i] = values[i] and HELD or values[permits + i] and KEYLESS or VACANT
  end
  local map = table.concat(letters)
  if permits > MOST_UNSTORED then
    redis.pcall('SET', map_key(pool), map, 'PX', MAP_LIFE)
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
    for _, key in ipairs(keys) do
      local at = place_of(key, pool)
      map = at <= #map and string.sub(map, 1, at - 1) .. letter .. string.sub(map, at + 1) or map
    end
    redis.call('SET', map_key(pool), map, 'KEEPTTL')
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
