-- The part of a release that tends the queues. It withdraws or queues each caller's own ticket, passes on what has
-- fallen free, and tells the watchers. release.lua has read `subjects`, `plans`, `pools` and `lists` for it.

--include clock
--include notices
--include tickets
--include queue
--include turns
--include pass_on

local tickets, withdrawn = {}, {}
for index, ticket in string.gmatch(ARGV[count + 4], '(%d+) (%S+) ') do
  tickets[tonumber(index)], withdrawn[ticket] = ticket, true
end

-- Returns how many names or permits the first live ticket wants.
local function count_of_first(subject)
  local first = ''
  walk(subject, function(ticket)
    first = ticket
    return STOP
  end)
  return count_of(first)
end

-- Passes a vacant key on to the first waiter, by a grant or else by a notice. `caller` is as for `share_out`. A ticket
-- that has its clean-up in this batch gets no grant, which that clean-up would miss. Nor does any once half of the
-- call's effort is spent, so that the rest is enough to wake the waiters of its other keys.
local function pass_on(key, caller)
  local first, second = unpack(effort_left > 300 and call('ZRANGE', QUEUE .. key, '0', '1') or {})
  local is_due = first and not withdrawn[first] and not (caller and first >= caller.ticket)
  if not (is_due and grant_standing(key, first, true)) then
    share_out(key, room_of_lock(false), caller)
  end
  if second and not caller then
    prompt(second)
  end
end

-- Wakes whoever could take what is free now. GET fails on a key of another type, which nobody can take.
local function wake(i, caller)
  local pool, room = pools[i], nil
  if not pool then
    local value = redis.pcall('GET', KEYS[i])
    if not value then
      return pass_on(KEYS[i], caller)
    end
    room = room_of_lock(value)
    list_alone(KEYS[i], redis.call('EXISTS', lists[i]) == 1 and redis.call('MGET', RECORD .. KEYS[i])[1])
  elseif pool.permits == 0 then
    -- The size of the pool is not known. The first waiter knows it, and its claim wakes the others.
    room = room_of_pool(count_of_first(subjects[i]))
  elseif redis.call('EXISTS', lists[i]) == 1 then
    room = room_of_pool(vacant_in(subjects[i], pool.permits))
  end
  if room and not is_used_up(room) then
    share_out(subjects[i], room, caller)
  end
end

local function stays(i)
  return plans[i] and plans[i] ~= 'passes' and plans[i] ~= 'leaves'
end
local function gave_back(i)
  return stays(i) and (not letters or letters[i] == 'y')
end
for i = 1, count do
  if stays(i) then
    redis.call('DEL', standing_of(tickets[i]))
  end
  -- This node granted the claim, and so removed the ticket, but the caller won no quorum and goes on waiting. Its
  -- ticket is queued again as it gives the key back, before any other release of the batch wakes a younger one.
  if gave_back(i) then
    local waiter = parse_waiter(plans[i])
    keep_alive(tickets[i], waiter)
    enqueue(subjects[i], tickets[i], waiter, true, false)
  end
end

local i = 1
while i <= count do
  if not stays(i) then
    dequeue(subjects[i], tickets[i] or '', plans[i] == 'leaves')
    -- With 'passes', nobody is woken here: the client's next claim wakes the first waiter if that is older. But a
    -- claim does not wake a ticket for several names, so such a ticket is woken now.
    if plans[i] ~= 'passes' or count_of_first(subjects[i]) > 1 then
      wake(i)
    end
  elseif gave_back(i) then
    -- A caller that gives a key back wakes only those that are older than itself. Otherwise, while a holder has a
    -- bare quorum, waiters would take the other nodes in turn and wake each other for ever.
    wake(i, {ticket = tickets[i], has_changed_room = true})
  end
  if is_watched then
    tell_watchers(subjects[i])
  end
  i = (pools[i] and pools[i].last or i) + 1
end
