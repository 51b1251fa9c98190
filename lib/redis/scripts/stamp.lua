-- The stamp stands for this server's memory. An event that loses the locks either loses the stamp too, or brings back
-- an old stamp whose history no longer matches the server's. The client makes that comparison, since it needs INFO,
-- which some servers do not allow inside a script.
--
-- It reads "<id> <history> <four fields for release 0.2.0> <watched>". docs/format.md explains the fields.

local STAMP = ARGV[1] .. '@stamp@'

-- Returns the stamp's fields. A stamp that is missing or cannot be parsed has the id '0'.
local function read_stamp()
  local text = redis.pcall('GET', STAMP)
  local start, id, history, watched =
      string.match(type(text) == 'string' and text or '', '^(([1-9]%d*) (%S+) %d %d+ %d+ %d+ )(%d+)')
  if not id or #id > 19 then
    return {id = '0', history = '', watched = '0'}
  end
  return {start = start, id = id, history = history, watched = watched}
end

local function replace_stamp(text)
  redis.call('SET', STAMP, text)
  return read_stamp()
end

local function store_watched_time(stamp, watched)
  if tonumber(watched) > tonumber(stamp.watched) and not redis.pcall('SET', STAMP, stamp.start .. watched).err then
    stamp.watched = watched
  end
end
