-- Tries a batch of claims, in order.
--
-- KEYS: the keys of every claim.
-- ARGV: the words of common.lua; the id and the keys of the batch, or two empty words if it is too small to be listed;
--       then runs of claims on the same terms. A run starts with these TERMS words:
--   size      its number of claims
--   ttl       in milliseconds
--   proposal  the fence, or nothing
--   payload   or nothing
--   waiter    how a caller waits if it is refused, as `parse_waiter` reads it
--   waits_at  the only key in whose queue it waits, or nothing for all of its keys
--   stands    for how many milliseconds a refused claim stands, or 0
--   shape     the number of exclusive keys, 'r' for a reader, or for permits
--             "p<count>:<permits>:<1 if another claim of the client is next><1 for a later piece>:<pool>".
--             A '?' in front makes it a poll, which takes nothing, and only asks whether a claim could be granted.
--   ending    the text of each record after its token
--   due       when the index should list its records as overdue
-- Each of its claims follows, as a token and a ticket. The ticket may be empty.
-- Returns for each claim 1 if it is granted, or else {verdict, number, letters, how many hold it, the row of one of
-- them, the length of the queue, record...}.

--include common
--include index
--include floors

-- Defines and returns the function that handles every kind of claim. Defining it takes time, so that is put off until
-- `take_if_open` meets a claim that it cannot grant.
local function define_claim()
  --include clock
  --include readers
  --include records
  --include keep
  --include notices
  --include tickets
  --include queue
  --include turns
  --include rows
  --include grant
  --include claim_keys

  local claim_permits
  local function define_claim_permits()
    --include vacancies
    --include claim_permits
    return claim_permits
  end

  return function(bid, shape)
    bid.is_poll = string.byte(shape) == string.byte('?')
    shape = bid.is_poll and string.sub(shape, 2) or shape
    local count, permits, successor, later, pool = string.match(shape, '^p(%d+):(%d+):(%d)(%d):(.*)$')
    bid.last, bid.reading = bid.first + (tonumber(count or shape) or 1) - 1, shape == 'r'
    if not pool then
      return claim_keys(bid)
    end
    claim_permits = claim_permits or define_claim_permits()
    return claim_permits(bid, tonumber(permits), pool, successor == '1', later == '1')
  end
end

local KEYS, ARGV, count, call = KEYS, ARGV, #KEYS, redis.call

-- Lists the side keys of the batch, so that one EXISTS can show that no name has a watcher, a queue or a record. The
-- queue of KEYS[i] is at `2 * i`, and its record is next. For a client that uses no records, WATCHED is repeated in
-- their places, so that the positions stay the same.
local side_keys = {WATCHED}
for i = 1, count do
  side_keys[2 * i], side_keys[(2 * i) + 1] = QUEUE .. KEYS[i], USES_RECORDS and RECORD .. KEYS[i] or WATCHED
end
local all_are_unused = count > 1 and call('EXISTS', unpack(side_keys)) == 0

-- The records that the fast path writes share one entry, as batches.lua describes, if the batch has an id.
local batch, in_batch, batch_due = ARGV[4] ~= '' and ARGV[4], 0, nil

-- The fast path. Most claims are for one vacant key that has no record, no watcher and no older ticket. This grants
-- such a claim and returns true. For any other it changes nothing and returns false.
local function take_if_open(i, token, ticket, ttl, fence, ending, due)
  local key, queue, record = KEYS[i], side_keys[2 * i], side_keys[(2 * i) + 1]
  local head
  if not all_are_unused then
    head = call('ZRANGE', queue, '0', '0')[1]
    if (head and head ~= ticket) or call('EXISTS', WATCHERS .. key, USES_RECORDS and record or key) > 0 then
      return false
    end
  end
  if (fence and floor_against(key, fence)) or not call('SET', key, token, 'NX', 'PX', ttl) then
    return false
  end
  if batch and not head then
    call('SET', record, token .. ending .. ' 0 ' .. batch)
    in_batch = in_batch + 1
  elseif USES_RECORDS then
    call('SET', record, token .. ending)
    add_to_index(key, due)
  end
  if fence then
    raise_floor(key, fence)
  end
  if head then
    call('ZREM', queue, ticket)
    call('DEL', TICKET .. ticket, SIDE .. '@standing@' .. ticket)
  end
  return true
end

-- Each claim goes to `take_if_open` if it can, and otherwise becomes a `bid`. A new term may be needed by both.
local TERMS = 10
local replies, claim, at, first = {}, nil, 6, 1
while first <= count do
  local size, ttl, proposal, payload, waiter, waits_at, stands, shape, ending, due = unpack(ARGV, at, at + TERMS - 1)
  local fence = proposal ~= '' and {text = proposal, number = tonumber(proposal)}
  at, batch_due = at + TERMS, math.min(batch_due or due, due)
  for _ = 1, size do
    local token, ticket = ARGV[at], ARGV[at + 1]
    if shape == '1' and payload == '' and take_if_open(first, token, ticket, ttl, fence, ending, due) then
      replies[#replies + 1], first = 1, first + 1
    else
      local bid = {first = first, token = token, ttl = ttl, fence = fence, ticket = ticket, payload = payload,
                   waiter = waiter, waits_at = waits_at, stands = stands ~= '0' and stands, record = token .. ending,
                   due = due}
      claim = claim or define_claim()
      replies[#replies + 1] = claim(bid, shape)
      first, all_are_unused = bid.last + 1, false
    end
    at = at + 2
  end
end
save_floors()
save_index()
if in_batch > 0 then
  call('ZADD', SIDE .. '@batches@', string.format('%.0f', batch_due * 1000 + in_batch), batch)
  call('SET', SIDE .. '@batch@' .. batch, ARGV[5])
end
return replies
