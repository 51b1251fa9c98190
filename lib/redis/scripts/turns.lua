-- Whose turn it is. The *room* of a lock or a pool is what could be granted now, and it goes to the tickets in order.
-- Its `free` is the number of vacant permits, or 1 for a vacant lock. `for_readers` says that any readers may enter.

-- No waiter rests in a queue of this length. The client's `ClaimTimer` decides that.
local SHORT_QUEUE = 40

-- `value` is what the lock's key holds, or false if it is vacant.
local function room_of_lock(value)
  return {free = value and 0 or 1, for_readers = not value or value == MARKER}
end

local function room_of_pool(vacant)
  return {free = vacant, is_pool = true}
end

local function fits(room, reading, count)
  if reading then
    return room.for_readers
  end
  return room.free >= (room.is_pool and count or 1)
end

local function is_used_up(room)
  return room.free <= 0 and not room.for_readers
end

-- Whether a ticket for several names or permits has stopped reserving the free ones. Its client decides that. A client
-- of release 0.2.0 never does, so its ticket may be passed during every other doubling of its age.
local function lets_others_pass(ticket, life)
  if #life > 1 then
    return string.sub(life, -1) == 'y'
  end
  local seconds = math.max(node_time() - arrival_of(ticket) / 1000, 0) / 1000
  return math.floor(math.log(1 + seconds) / math.log(2)) % 2 == 1
end

-- Tells a ticket that its turn has come, unless it has been told since its last claim. Its life is cut to the time that
-- it needs to answer, so that a frozen client holds nobody up. Returns false if its client should be subscribed and is
-- not, which shows that it is dead.
local function call_up(ticket, life)
  local state = string.sub(life, 1, 1)
  if state == NOTIFIED then
    return true
  end
  local heard = notify(ticket)
  if state ~= POLLING and heard == 0 then
    redis.call('DEL', life_of(ticket))
    return false
  end
  local must_poll = state == POLLING or type(heard) ~= 'number'
  local time = answer_time_in(life) + (must_poll and LONGEST_POLL or 0)
  redis.call('SET', life_of(ticket), NOTIFIED .. string.sub(life, 2), 'PX', time)
  return true
end

-- Gives the room to the tickets in order, and wakes those that get their share. A ticket that does not fit keeps all
-- that is left, so that it is not starved. What remains in `room` afterwards is for the caller.
--
-- With no `caller`, the room has just changed, and all tickets count. Otherwise only those before `caller.ticket` do,
-- which is all of them if it is empty. Returns what is ahead of the caller:
--   count          how many tickets, as far as they were counted
--   ticket         the last one that got or kept room, and its `life`
--   is_next        whether the caller comes right after that one
--   is_queued      whether the caller's own ticket was met
--   was_cut_short  whether there were more dead tickets than one call can drop
local function share_out(subject, room, caller)
  local ahead, is_passing = {count = 0, is_next = true}, false
  local mine, has_changed_room = caller and caller.ticket or '', not caller or caller.has_changed_room
  local is_complete = walk(subject, function(ticket, life)
    -- Whole tickets are compared, and not only their arrivals. Otherwise two with the same arrival would each give way
    -- to the other.
    if mine ~= '' and ticket >= mine then
      ahead.is_queued = ticket == mine
      return STOP
    end
    if is_used_up(room) then
      ahead.count, ahead.is_next = ahead.count + 1, false
      -- Few are left of a long queue, so this one must poll every second again, in case the one before it stops.
      if not caller and string.sub(life, 1, 1) == RESTING and redis.call('ZCARD', QUEUE .. subject) <= SHORT_QUEUE then
        notify(ticket)
      end
      return STOP
    end
    local reading, count = is_reader(ticket), count_of(ticket)
    local has_room, wants_other_names = fits(room, reading, count), count > 1 and not room.is_pool
    -- Only a release wakes a ticket for several names. It probably waits for another name, and if claims woke it, it
    -- would be woken at every poll of every waiter behind it.
    local is_called = has_room and (has_changed_room or not wants_other_names)
    if is_called and not call_up(ticket, life) then
      return DROP
    end
    ahead.count = ahead.count + 1
    if room.is_pool and not has_room then
      -- The first ticket decides for all that do not fit, since they cannot be served before it anyway.
      is_passing = is_passing or (ahead.count == 1 and lets_others_pass(ticket, life))
    end
    if (is_passing and not has_room) or (wants_other_names and #life == 1 and lets_others_pass(ticket, life)) then
      return GO_ON
    end
    room.free = has_room and room.is_pool and room.free - count or 0
    room.for_readers = has_room and reading
    ahead.ticket, ahead.life = ticket, is_called and NOTIFIED .. string.sub(life, 2) or life
    -- The other callers of a ticket's client may be older than the next ticket. The last of them will wake that one.
    return not caller and room.is_pool and callers_in(life) > 1 and STOP or GO_ON
  end)
  -- Older tickets may be among the unseen ones. Passing is out of order anyway, and refusing it could deadlock.
  if not is_complete and not is_passing then
    room.free, room.for_readers, ahead.count, ahead.is_next = 0, false, ahead.count + 1, false
  end
  ahead.was_cut_short = not is_complete and effort_left <= 0
  return ahead
end

-- For a caller that finds room, but must leave it to the tickets ahead. Returns the milliseconds after which it should
-- ask again, or -1 if it can wait for a notice, since a waiter ahead of it will ask.
local function time_behind(ahead)
  if ahead.was_cut_short or not ahead.ticket then
    return ahead.was_cut_short and 0 or -1
  end
  -- A resting client may not know yet that it has got to the front.
  if string.sub(ahead.life, 1, 1) == RESTING then
    call_up(ahead.ticket, ahead.life)
  end
  -- The ticket may have had no notice, if it is a writer's while readers hold the key, or if it wants more than is
  -- free. Its life is cut to the time until its next poll, or a dead client would keep others out for all of it.
  local key, longest = life_of(ahead.ticket), LONGEST_POLL + answer_time_in(ahead.life)
  local left = redis.call('PTTL', key)
  if left > longest then
    redis.call('PEXPIRE', key, longest)
  end
  return ahead.is_next and math.max(math.min(left, longest), 0) or -1
end
