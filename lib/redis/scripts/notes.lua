-- Notes say how the clients that have locked lately are set up. Clients with the same settings share one, so that a
-- large fleet has few. Each note has a set of its hosts. Both sets are scored by when their members expire.

local NOTES = ARGV[1] .. '@notes@'
local MAX_NOTES = 32
local MAX_HOSTS = 8

local function hosts_of(note)
  return ARGV[1] .. '@note@' .. note
end

-- Adds {milliseconds left, note, host...} to the reply for each note.
local function read_notes(now, reply)
  local from = string.format('%.0f', now)
  local notes = redis.call('ZRANGE', NOTES, '+inf', from, 'BYSCORE', 'REV', 'LIMIT', 0, MAX_NOTES, 'WITHSCORES')
  for i = 1, #notes, 2 do
    local hosts = redis.call('ZRANGE', hosts_of(notes[i]), '+inf', from, 'BYSCORE', 'REV', 'LIMIT', 0, MAX_HOSTS)
    reply[#reply + 1] = {notes[i + 1] - now, notes[i], unpack(hosts)}
  end
end

local function add_until(set, member, now, life)
  if redis.call('ZADD', set, string.format('%.0f', now + life), member) == 1 then
    redis.call('ZREMRANGEBYSCORE', set, '-inf', string.format('(%.0f', now))
  end
  if redis.call('PTTL', set) < tonumber(life) then
    redis.call('PEXPIRE', set, life)
  end
end

local function leave_note(now, note, host, life)
  add_until(NOTES, note, now, life)
  add_until(hosts_of(note), host, now, life)
end
