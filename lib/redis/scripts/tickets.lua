-- A ticket reads "<arrival, 16 digits>:<r or w>:<client, 16 digits>:<call>", and "*<count>" follows if it is for
-- several names or permits.
--
-- Each also has a key of its own, its *life*. A ticket is dead once that has expired. The life reads "<state> <answer
-- time> <host:pid> <callers> <y if it lets others pass, or else n>". Releases before 0.3.0 write only the state.

-- A client that is RESTING listens too, but polls seldom, since it has found the queue to be long.
local POLLING, LISTENING, NOTIFIED, RESTING = '0', '1', '2', '3'

local function arrival_of(ticket)
  return string.sub(ticket, 1, 16)
end

local function is_reader(ticket)
  return string.sub(ticket, 18, 18) == 'r'
end

local function count_of(ticket)
  local star = string.find(ticket, '*', 36, true)
  return star and tonumber(string.sub(ticket, star + 1)) or 1
end

-- Returns the key of the ticket's life. A ticket for several names or permits has it under another name, where release
-- 0.1.0 does not look. That release could wait behind such a ticket for ever, so it is better that it takes the ticket
-- for dead.
local function life_of(ticket)
  return (count_of(ticket) > 1 and SIDE .. '@ticket_for_several@' or TICKET) .. ticket
end

-- Returns the key of the ticket's standing claim. That reads "<ttl> <proposed fence, or 0> <when its record is due, or
-- nothing if it has none> <the text of its record> <payload>".
local function standing_of(ticket)
  return SIDE .. '@standing@' .. ticket
end

-- Returns whether the ticket was in the queue. `is_in_others` keeps its life, for a ticket that has several names.
local function dequeue(subject, ticket, is_in_others)
  local was_queued = ticket ~= '' and redis.call('ZREM', QUEUE .. subject, ticket) == 1
  if was_queued and not is_in_others then
    redis.call('DEL', life_of(ticket), standing_of(ticket))
  end
  return was_queued
end

-- Returns a list with each ticket's life, or false where it has none.
local function read_lives(tickets)
  local keys = {}
  for i, ticket in ipairs(tickets) do
    keys[i] = life_of(ticket)
  end
  return #keys > 0 and redis.call('MGET', unpack(keys)) or keys
end

-- Returns the milliseconds that the ticket's client needs to answer a notice.
local function answer_time_in(life)
  return tonumber(string.match(life, '^%d (%d+)') or 100)
end

local function callers_in(life)
  return tonumber(string.match(life, ' (%d+) [yn]$') or 1)
end
