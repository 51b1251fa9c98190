-- Tries a batch of claims, in order.
--
-- KEYS: the keys of every claim.
-- ARGV: the three words that records.lua expects, of which the second is '1' if the client listens; then for each claim
--       its token, ttl, fence, ticket, payload, the latest reservation that it may pass, and its shape. Where records
--       count, these are followed by the record's text and its place in the index. The fence, the ticket and the
--       payload may be empty. The shape is the number of exclusive keys, 'r' for a reader, or for permits
--       "p<count>:<permits>:<1 if another caller of the client is next>:<pool>".
-- Returns for each claim 1 if it is granted, or else {verdict, number, text, reservation, record...}.

local replies, first = {}, 1
for at = 4, #ARGV, WALL_TIME and 9 or 7 do
  local token, ttl, fence, ticket, payload, passes, shape, record, due = unpack(ARGV, at, at + 8)
  local count, permits, successor, pool = string.match(shape, '^p(%d+):(%d+):(%d):(.*)$')
  local bid = {first = first, last = first + (tonumber(count or shape) or 1) - 1, reading = shape == 'r',
               token = token, ttl = ttl, fence = fence, ticket = ticket, payload = payload, passes = tonumber(passes),
               record = record, due = due}
  replies[#replies + 1] = pool and claim_permits(bid, tonumber(permits), pool, successor == '1') or claim_keys(bid)
  first = bid.last + 1
end
save_floors()
save_index()
return replies
