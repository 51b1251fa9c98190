-- The rows in which scripts report holders and tickets. A row reads "<type> <milliseconds> <permit> <bytes in the name>
-- <bytes in the payload> <name><payload><text>".
--
-- The type is w for a writer, r for a reader, p for a permit, and d for data. The first three are capitals if only the
-- record is left. Their text is the token, and their time is what is left. The type of a ticket is q, or Q in a pool's
-- queue. Its text is the ticket, a space and its life, and its time is how long it has waited.

local function row_of(kind, time, permit, name, text)
  text = string.sub(text, 1, 512)
  local payload = string.find(kind, '[wrp]') and redis.pcall('GET', PAYLOAD .. text)
  payload = type(payload) == 'string' and string.sub(payload, 1, 1024) or ''
  return string.format('%s %.0f %d %d %d ', kind, time, permit, #name, #payload) .. name .. payload .. text
end

-- Returns how many hold a lock, and the row of the one that lasts longest. `value` and `left` are those of its key.
local function holder_of_lock(key, value, left)
  if value ~= MARKER then
    return 1, row_of('w', left, 0, '', value or '')
  end
  return redis.call('ZCARD', readers_of(key)),
         row_of('r', left, 0, '', redis.call('ZRANGE', readers_of(key), '-1', '-1')[1] or '')
end
