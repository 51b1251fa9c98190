-- Raises the fence floor of every key.
--
-- ARGV: the side prefix; the floor.
-- Returns n if it must be called again to remove more of the lower floors, or else y.

--include highest_floor

raise_floors(ARGV[2])
return redis.call('ZRANGE', FLOORS, '-inf', '(' .. ARGV[2], 'BYSCORE', 'LIMIT', '0', '1')[1] and 'n' or 'y'
