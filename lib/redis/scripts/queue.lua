-- The queue of waiters is a sorted set of tickets by arrival. It only orders callers: safety never rests on it.

local LONGEST_POLL = 1000

-- Of the callers that poll every second, only a new one and the first keep the queue from expiring. It outlasts the
-- first one's ticket, so that the next can take over.
local QUEUE_LIFE = 5000

-- A script stops once it has seen this many live tickets, so its work does not depend on the length of the queue.
local FRONT = 32

-- Lists the key or the pool among the most contended. contended.lua describes the list.
local function list_as_contended(subject, waiters)
  local list = SIDE .. '@contended@' .. string.format('%.0f', math.floor(node_time() / 2000))
  if redis.call('ZADD', list, 'GT', waiters, subject) == 1 then
    redis.call('PEXPIRE', list, QUEUE_LIFE)
    redis.call('ZREMRANGEBYRANK', list, '0', '-129')
  end
end

-- `subject` is a key or a pool, and `waiter` is the part of the life that differs among a client's tickets. If the
-- caller will not poll this queue for a while, `waiter.absence` is that time. `is_in_way` says that the subject keeps
-- the caller waiting, and is not only reserved by it.
local function enqueue(subject, ticket, waiter, is_first, is_in_way)
  local queue = QUEUE .. subject
  if redis.call('ZADD', queue, arrival_of(ticket), ticket) == 0 and not is_first and waiter.absence == 0 then
    return
  end
  local left, life = redis.call('PTTL', queue), QUEUE_LIFE + waiter.absence
  if left < life - 500 then
    redis.call('PEXPIRE', queue, life)
  end
  -- The queue's expiry also serves as a timer, so that a busy name is listed about twice a second. That does not
  -- work while another caller's longer absence has set the expiry, so then each caller lists the name.
  if is_in_way and (left < life - 500 or left > life) then
    list_as_contended(subject, redis.call('ZCARD', queue) + math.max(callers_in(waiter.life) - 1, 0))
  end
end

-- Reads the word "<rest> <absence> <callers> <y or n>", which a claim and a release have for a caller that goes on
-- waiting. `rest` is the time that it may add to the second between its polls.
local function parse_waiter(word)
  local rest, absence, ending = string.match(word, '^(%d+) (%d+)( .*)$')
  local start = rest ~= '0' and string.sub(WAITER, 1, 1) == LISTENING and RESTING .. string.sub(WAITER, 2) or WAITER
  return {rest = tonumber(rest), absence = math.max(rest, absence), life = start .. ending}
end

-- A ticket survives two missed polls.
local function keep_alive(ticket, waiter)
  redis.call('SET', life_of(ticket), waiter.life, 'PX', 3 * (LONGEST_POLL + waiter.rest))
end

-- Returns the length of the queue for a caller that is behind others in it, or else 0.
local function length_for(subject, ticket, is_first)
  return ticket ~= '' and not is_first and redis.call('ZCARD', QUEUE .. subject) or 0
end

local GO_ON, STOP, DROP = 1, 2, 3

-- Calls `visit(ticket, life)` for the live tickets of the front, oldest first, and drops the dead ones that it meets.
-- `visit` returns one of the three above. Returns false if it stopped for lack of time, with tickets left unseen.
local function walk(subject, visit)
  local queue, rank, size = QUEUE .. subject, 0, 2
  repeat
    local tickets = redis.call('ZRANGE', queue, rank, rank + size - 1)
    local lives, dead, is_done = read_lives(tickets), {}, #tickets < size
    for i, ticket in ipairs(tickets) do
      local step = lives[i] and visit(ticket, lives[i]) or DROP
      if step == STOP then
        is_done = true
        break
      end
      dead[#dead + 1] = step == DROP and ticket or nil
    end
    if #dead > 0 then
      redis.call('ZREM', queue, unpack(dead))
      effort_left = effort_left - #dead
    end
    if is_done then
      return true
    end
    -- One more than the front is read, which shows whether the queue ends with it.
    rank = rank + size - #dead
    size = FRONT + 1 - rank
  until rank >= FRONT or effort_left <= 0
  return false
end
