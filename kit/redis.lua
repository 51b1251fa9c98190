-- The fence kit of redlock, for data that lives in Redis. Put this text in front of your own script, which then calls:
--
--   redlock_enter(name, fence)             Records the fence, or raises RL001 if a larger one has entered.
--   redlock_enter_all(names, fence)        The same for a table of names: all of them, or none.
--   redlock_once(key [, work])             True the first time, when it also calls `work`, and false afterwards.
--   redlock_call(name, fence, command...)  Enters, runs one plain command, and returns its reply.
--   redlock_highest_fence()                The number to give to `redlock raise-fences`.
--   redlock_prune_fences(seconds)          Each forgets up to 1,000 entries that are older than that, and returns how
--   redlock_prune_keys(seconds)            many it forgot.
--
-- Redis undoes nothing when a script fails, so enter before the first write. This text only defines functions, and
-- reads neither KEYS nor ARGV. The script for plain commands is this text and `return redlock_call(unpack(ARGV))`.

local redlock_enter, redlock_enter_all, redlock_once, redlock_call
local redlock_highest_fence, redlock_prune_fences, redlock_prune_keys

do
  -- No name or key is empty, so the empty member is free. It keeps `fences` and `keys` in being once they are made.
  local fences = '__redlock_kit__:fences' -- Each name's fence. The empty member has the largest that was pruned.
  local used = '__redlock_kit__:used' -- When each name last entered, or its fence if that is later.
  local keys = '__redlock_kit__:keys' -- When each key was first seen, or `unfinished`.
  local unfinished = -1
  local batch = 1000

  -- Redis 6.2 cannot raise a table, so the code travels in the text.
  local function fail(code, message)
    error(code .. ' ' .. message, 0)
  end

  -- Lua's own conversion keeps only 14 digits.
  local function digits(number)
    return string.format('%.0f', number)
  end

  local function printable(text)
    return '"' .. text:sub(1, 100):gsub('[^ -~]', '?') .. '"'
  end

  local function check_text(what, text)
    if type(text) ~= 'string' or #text < 1 or #text > 4096 then
      fail('22023', 'the ' .. what .. ' must be a string of 1 to 4096 bytes')
    end
  end

  -- A string such as "1.7e+15" is refused, since it has lost digits on its way.
  local function whole_number(value, least, most, complaint)
    local number = type(value) == 'string' and tonumber(value:match('^%s*(%d+)%s*$') or '') or value
    if type(number) ~= 'number' or number % 1 ~= 0 or number < least or number > most then
      fail('22023', complaint)
    end
    return number
  end

  local function now()
    local time = redis.call('TIME')
    return time[1] * 1e6 + time[2]
  end

  local function score(set, member)
    local reply = redis.call('ZSCORE', set, member)
    if reply ~= false and type(reply) ~= 'string' then
      fail('22023', 'the fence kit reads RESP2. Call it before redis.setresp(3)')
    end
    return reply and tonumber(reply)
  end

  -- A set that is missing is either new or evicted. Only on a server that cannot evict it must it be new.
  local function create(set, empty_score)
    local memory = redis.pcall('INFO', 'memory')
    if type(memory) ~= 'string' then
      fail('RL004', 'the first call needs the right to INFO, to see that this server cannot evict ' .. set)
    end
    if memory:find('maxmemory_policy:allkeys', 1, true) and not memory:find('\nmaxmemory:0\r', 1, true) then
      fail('RL004', 'this server may evict ' .. set .. '. Set maxmemory-policy to noeviction or a volatile policy')
    end
    redis.call('ZADD', set, empty_score, '')
    return empty_score
  end

  local function microseconds(seconds)
    return 1e6 * whole_number(seconds, 0, 1e9, 'the age must be from 0 to 1000000000 whole seconds')
  end

  local function older_than(set, age)
    return redis.call('ZRANGEBYSCORE', set, 0, digits(now() - age), 'LIMIT', 0, batch)
  end

  function redlock_enter_all(names, fence)
    if type(names) ~= 'table' or #names < 1 or #names > 1000 then
      fail('22023', 'the names must be a table of 1 to 1000 strings')
    end
    fence = whole_number(fence, 1, 2 ^ 53 - 1, 'the fence must be a whole number from 1 to 2^53 - 1. Ask for a '
      .. 'fenced lease, and pass its fence unchanged')
    for i = 1, #names do
      check_text('name', names[i])
      local recorded = score(fences, names[i]) or score(fences, '') or create(fences, 0)
      if fence < recorded then
        fail('RL001', 'stale fence ' .. digits(fence) .. ' for ' .. printable(names[i]) .. ': ' .. digits(recorded)
          .. ' is recorded. Take the lock again. If new leases are refused too, run: redlock raise-fences '
          .. digits(recorded))
      end
    end
    -- A fence from the future is not pruned before its time, since it would then shut out every new name.
    local fence_text, used_at = digits(fence), digits(math.max(now(), fence))
    for i = 1, #names do
      redis.call('ZADD', fences, fence_text, names[i])
      redis.call('ZADD', used, used_at, names[i])
    end
    return true
  end

  function redlock_enter(name, fence)
    return redlock_enter_all({name or false}, fence)
  end

  function redlock_call(name, fence, ...)
    if select('#', ...) == 0 then
      fail('22023', 'a command must follow the name and the fence')
    end
    redlock_enter(name, fence)
    return redis.call(...)
  end

  -- Work that fails half-way is neither done nor safe to repeat, so its key raises RL003 until someone has looked.
  -- Without `work` the key counts as done at once, whatever becomes of the rest of the script.
  function redlock_once(key, work)
    check_text('key', key)
    if work ~= nil and type(work) ~= 'function' then
      fail('22023', 'the work must be a function')
    end
    local seen = score(keys, key)
    if seen == unfinished then
      fail('RL003', 'the work for ' .. printable(key) .. ' failed half-way. Undo what it wrote, and then ZREM that '
        .. 'key from ' .. keys)
    elseif seen then
      return false
    elseif not score(keys, '') then
      create(keys, '+inf')
    end
    if work then
      redis.call('ZADD', keys, unfinished, key)
      work()
    end
    redis.call('ZADD', keys, digits(now()), key)
    return true
  end

  function redlock_highest_fence()
    return score(fences, redis.call('ZRANGE', fences, -1, -1)[1] or '') or 0
  end

  -- The floor must stay below the next fence of a new name. A fence is normally a time in microseconds, but after
  -- `raise-fences` it only counts up. So a fence is old only if it is old by this clock and beside the highest fence.
  function redlock_prune_fences(seconds)
    local age = microseconds(seconds)
    local last_fence, floor, names = redlock_highest_fence() - age, 0, {}
    for _, name in ipairs(older_than(used, age)) do
      local fence = score(fences, name) or 0
      if fence <= last_fence then
        floor, names[#names + 1] = math.max(floor, fence), name
      end
    end
    if #names > 0 then
      floor = math.max(floor, score(fences, '') or create(fences, 0))
      -- A full server refuses a script's first write only if it can add memory, so the removal goes first.
      redis.call('ZREM', used, unpack(names))
      redis.call('ZADD', fences, digits(floor), '')
      redis.call('ZREM', fences, unpack(names))
    end
    return #names
  end

  function redlock_prune_keys(seconds)
    local old = older_than(keys, microseconds(seconds))
    return #old > 0 and redis.call('ZREM', keys, unpack(old)) or 0
  end
end
