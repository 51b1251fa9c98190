-- Reports one page of locks and permits. The keys of permits and records start with the side prefix and not with the
-- wanted name, so SCAN matches only the key prefix, and the names are filtered here.
--
-- The cursor reads "<that of SCAN> <its count>". The count follows how much work the last page was. If SCAN has still
-- returned too much, the page is given up, and the next repeats that SCAN with a lower count.

--include common
--include clock
--include readers
--include records
--include vacancies
--include rows
--include entries

local function after(start, text)
  return string.sub(text, 1, #start) == start and string.sub(text, #start + 1)
end

local LEAST_COUNT, MOST_COUNT = 4, 500

local start, count = string.match(cursor == '' and '0 50' or cursor, '^(%d+) (%d+)$')
local page = redis.call('SCAN', start, 'MATCH', string.gsub(prefix, '%p', '\\%0') .. '*', 'COUNT', count)
for _, found in ipairs(page[2]) do
  if page_left <= 0 and tonumber(count) > LEAST_COUNT then
    return {string.format('%s %d', start, math.max(count / 4, LEAST_COUNT))}
  end
  local key = after(RECORD, found) or found
  local name, permit = after(prefix, key), nil
  if after(SIDE, key) then
    name, permit = string.match(after(SIDE, key), '^@permit@(.+):(%d%d?%d?)$')
  end
  -- SCAN also returns keys that the ACL keeps from this user. They are not its locks.
  if name and after(wanted, name) and (not redis.acl_check_cmd or redis.acl_check_cmd('GET', key)) then
    pcall(key == found and report_key_in_brief or report_lone_records, key, name, tonumber(permit or ''), 100)
  end
  spend(0.2, found)
end
count = math.min(math.max(count * math.min(0.7 * PAGE / math.max(PAGE - page_left, 1), 4), LEAST_COUNT), MOST_COUNT)
rows[1] = page[1] ~= '0' and string.format('%s %d', page[1], count) or ''
return rows
