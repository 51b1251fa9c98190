-- Reports a page of the lock, the permits and the live tickets of one name. It changes no lock.

--include common
--include clock
--include readers
--include records
--include tickets
--include vacancies
--include rows
--include entries

local key = prefix .. wanted

local function tickets_of(subject)
  return function(from)
    local page, rest = page_by_score(QUEUE .. subject, from)
    local tickets, now = {}, node_time()
    for i = 1, #page, 2 do
      tickets[#tickets + 1] = page[i]
    end
    for i, life in ipairs(read_lives(tickets)) do
      if life then
        report(subject == pool and 'Q' or 'q', math.max(now - page[2 * i] / 1000, 0), 0, '', tickets[i] .. ' ' .. life)
      end
    end
    return rest
  end
end

return report_parts({report_holders_of_lock, report_records_of_lock, function(from)
  return report_permits(1000, from, false, true)
end, tickets_of(key), tickets_of(pool)})
