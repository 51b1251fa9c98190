-- Reports one page of locks and permits. The keys of permits and records start with the side prefix and not with the
-- wanted name, so SCAN matches only the key prefix, and the names are filtered here.
--
-- The cursor reads "<that of SCAN> <its count> ". The count follows how much work the last page was. If SCAN has still
-- returned too much, the last key that was reported is added. The next page then repeats that SCAN, and goes on after
-- the key.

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

local start, count, done = string.match(cursor == '' and '0 50 ' or cursor, '^(%d+) (%d+) (.*)$')
local page = redis.call('SCAN', start, 'MATCH', string.gsub(prefix, '%p', '\\%0') .. '*', 'COUNT', count)
local last = done
table.sort(page[2])
for _, found in ipairs(page[2]) do
  local key = after(RECORD, found) or found
  local name, permit = after(prefix, key), nil
  if after(SIDE, key) then
    name, permit = string.match(after(SIDE, key), '^@permit@(.+):(%d%d?%d?)$')
  end
  -- SCAN also returns keys that the ACL keeps from this user. They are not its locks.
  if name and after(wanted, name) and found > done and (not redis.acl_check_cmd or redis.acl_check_cmd('GET', key)) then
    if page_left <= 0 and last ~= done then
      rows[1] = table.concat({start, count, last}, ' ')
      return rows
    end
    pcall(key == found and report_key_in_brief or report_lone_records, key, name, tonumber(permit or ''), 100)
    last = found
  end
  spend(0.2, found)
end
local next_count = count * math.min(0.7 * PAGE / math.max(PAGE - page_left, 1), 4)
rows[1] = page[1] ~= '0' and string.format('%s %d ', page[1], math.min(math.max(next_count, 10), 500)) or ''
return rows
