-- The stock service's database, for both languages. The fence kit goes in front of it. ARGV[1] names the step.

local OPENING_STOCK = 1000000
local steps = {}

-- An order stays its replica's until that one has finished it, also across a restart.
function steps.take_order(replica)
  local order = redis.call('HGET', 'taken', replica) or tostring(redis.call('INCR', 'orders'))
  redis.call('HSET', 'taken', replica, order)
  return order
end

function steps.finish_order(replica)
  return redis.call('HDEL', 'taken', replica)
end

-- In the next two, an empty fence is not entered, and an empty key lets the work run again.
function steps.read(item, fence)
  if fence ~= '' then
    redlock_enter(item, fence)
  end
  return redis.call('GET', item) or tostring(OPENING_STOCK)
end

function steps.sell(item, fence, order, left, key)
  if fence ~= '' then
    redlock_enter(item, fence)
  end
  if key == '' or redlock_once(key) then
    redis.call('SET', item, left)
    redis.call('RPUSH', 'sales:' .. item, order)
  end
  return 1
end

-- Returns a line for each thing that is wrong.
function steps.audit(...)
  local found, paid = {}, {}
  for _, item in ipairs({...}) do
    local sales, gone = redis.call('LRANGE', 'sales:' .. item, 0, -1), OPENING_STOCK - steps.read(item, '')
    if #sales ~= gone or gone == 0 then
      found[#found + 1] = string.format('%s: %d were sold, and the stock fell by %d', item, #sales, gone)
    end
    for _, order in ipairs(sales) do
      found[#found + 1] = paid[order] and 'order ' .. order .. ' was paid twice' or nil
      paid[order] = true
    end
  end
  return found
end

return steps[ARGV[1]](unpack(ARGV, 2))
