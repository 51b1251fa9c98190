-- Reports one page of locks and permits. The keys of permits and records start with the side prefix and not with the
-- wanted name, so SCAN matches only the key prefix, and the names are filtered here.
--
-- The cursor is that of SCAN. If what SCAN returned was too much for one page, a space and the last key that was
-- reported follow. The next page then repeats that SCAN, and goes on after the key.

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

local start, last = string.match(cursor, '^(%d*) ?(.*)$')
start = start == '' and '0' or start
local page = redis.call('SCAN', start, 'MATCH', string.gsub(prefix, '%p', '\\%0') .. '*', 'COUNT', 250)
rows[1] = page[1] == '0' and '' or page[1]
table.sort(page[2])
for _, found in ipairs(page[2]) do
  local key = after(RECORD, found) or found
  local name, permit = after(prefix, key), nil
  if after(SIDE, key) then
    name, permit = string.match(after(SIDE, key), '^@permit@(.+):(%d%d?%d?)$')
  end
  -- SCAN also returns keys that the ACL keeps from this user. They are not its locks.
  if name and after(wanted, name) and found > last and (not redis.acl_check_cmd or redis.acl_check_cmd('GET', key)) then
    if page_left <= 0 then
      rows[1] = start .. ' ' .. last
      break
    end
    pcall(key == found and report_key_in_brief or report_lone_records, key, name, tonumber(permit or ''), 100)
    last = found
  end
end
return rows
