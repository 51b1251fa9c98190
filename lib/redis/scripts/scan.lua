-- Reports one page of locks and permits. The keys of permits and records start with the side prefix and not with the
-- wanted name, so SCAN matches only the key prefix, and the names are filtered here.

--include common
--include readers
--include records
--include keep
--include entries

local function after(start, text)
  return string.sub(text, 1, #start) == start and string.sub(text, #start + 1)
end

local page = redis.call('SCAN', ARGV[6], 'MATCH', string.gsub(prefix, '%p', '\\%0') .. '*', 'COUNT', 500)
rows[1] = page[1]
for _, found in ipairs(page[2]) do
  local key = after(RECORD, found) or found
  local name, permit = after(prefix, key), nil
  if after(SIDE, key) then
    name, permit = string.match(after(SIDE, key), '^@permit@(.+):(%d%d?%d?)$')
  end
  -- SCAN also returns keys that the ACL keeps from this user. They are not its locks.
  if name and after(wanted, name) and (not redis.acl_check_cmd or redis.acl_check_cmd('GET', key)) then
    pcall(key == found and report_key or report_lone_records, key, name, tonumber(permit or ''), 100)
  end
end
return rows
