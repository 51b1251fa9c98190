-- Accepts the fences of a batch of plain locks. It follows their SETs, which cost a node half as much outside a script.
-- A floor is raised even if the lock's SETs were refused, which only skips a number.
--
-- KEYS: the keys of the locks that have a fence.
-- ARGV: the words of common.lua; then for each run of keys with the same fence, their number and that fence.
-- Returns the floor of each key whose fence is not above it, as {index, floor, index, floor...}.

--include common
--include floors

local KEYS, refusals, first = KEYS, {}, 1
for at = 4, #ARGV, 2 do
  local last, fence = first + ARGV[at] - 1, {text = ARGV[at + 1], number = tonumber(ARGV[at + 1])}
  for i = first, last do
    local floor = floor_against(KEYS[i], fence)
    if floor then
      refusals[#refusals + 1] = i
      refusals[#refusals + 1] = floor
    else
      raise_floor(KEYS[i], fence)
    end
  end
  first = last + 1
end
save_floors()

if redis.call('EXISTS', WATCHED) == 1 then
  --include notices

  for _, key in ipairs(KEYS) do
    tell_watchers(key)
  end
end
return refusals
