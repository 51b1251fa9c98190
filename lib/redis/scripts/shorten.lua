-- Makes the key KEYS[1] expire within ARGV[2] milliseconds, if it holds the token ARGV[1]. Returns y if so, or else n.

if redis.pcall('GET', KEYS[1]) ~= ARGV[1] then
  return 'n'
end
if redis.call('PTTL', KEYS[1]) > tonumber(ARGV[2]) then
  redis.call('PEXPIRE', KEYS[1], ARGV[2])
end
return 'y'
