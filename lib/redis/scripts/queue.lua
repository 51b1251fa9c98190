-- The queue of waiters. It only orders callers: safety never rests on it.
--
-- The queue is a sorted set of tickets by arrival.

local TICKET_LIFE = '3000'
local LIFE_AFTER_NOTICE = '100'
local LIFE_UNTIL_POLL = '1100'

local function enqueue(queue, ticket)
  redis.call('ZADD', queue, arrival_of(ticket), ticket)
  redis.call('PEXPIRE', queue, TICKET_LIFE)
  redis.call('SET', life_of(ticket), LISTENS, 'PX', TICKET_LIFE)
end

-- Returns whether the ticket was in the queue.
local function dequeue(queue, ticket)
  if ticket == '' or redis.call('ZREM', queue, ticket) == 0 then
    return false
  end
  redis.call('DEL', life_of(ticket))
  return true
end

-- Shortens a ticket's life to at most `longest` milliseconds, and returns the life that it has left.
local function cut_life(ticket, longest)
  local left = redis.call('PTTL', life_of(ticket))
  if left > tonumber(longest) then
    redis.call('PEXPIRE', life_of(ticket), longest)
  end
  return math.min(left, longest)
end

-- Returns the live ticket at a rank, and whether its client listens. Drops the expired ones that it meets.
local function ticket_at(queue, rank)
  local place = rank == 0 and '0' or rank
  while true do
    local ticket = redis.call('ZRANGE', queue, place, place)[1]
    if not ticket then
      return nil
    end
    local listens = redis.call('GET', life_of(ticket))
    if listens then
      return ticket, listens == '1'
    end
    redis.call('ZREM', queue, ticket)
  end
end

-- Walks the tickets that are older than `mine`, and takes what each wants from `places`. Returns the ticket that uses
-- up the last place, or nil if one is left for the caller. A reader does not count other readers. A caller without a
-- ticket is younger than all.
local function blocker(queue, mine, reading, places)
  for rank = 0, math.huge do
    local ticket = ticket_at(queue, rank)
    -- Whole tickets are compared, and not only their arrivals. Otherwise two with the same arrival would each give way
    -- to the other.
    if not ticket or (mine ~= '' and ticket >= mine) then
      return nil
    end
    if not (reading and is_reader(ticket)) then
      places = places - count_of(ticket)
      if places <= 0 then
        return ticket
      end
    end
  end
end

-- Notifies the first ticket if it is a writer's, or else all readers up to the first writer. A ticket whose client
-- should be subscribed and is not belongs to a dead client, and is dropped. The others' lives are cut short, so that a
-- client which does not claim soon loses its turn and holds nobody up.
local function wake(queue, only_readers)
  local rank = 0
  while true do
    local ticket, listens = ticket_at(queue, rank)
    if not ticket or (only_readers and not is_reader(ticket)) then
      return
    end
    local heard = notify(ticket)
    if listens and heard == 0 then
      dequeue(queue, ticket)
    else
      cut_life(ticket, listens and type(heard) == 'number' and LIFE_AFTER_NOTICE or LIFE_UNTIL_POLL)
      if not is_reader(ticket) then
        return
      end
      only_readers, rank = true, rank + 1
    end
  end
end
