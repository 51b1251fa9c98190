-- Raises the fence floor of every key.
--
-- ARGV: the side prefix; the floor.
-- Returns n if it must be called again to remove more of the lower floors, or else y.

--include highest_floor

return raise_floors(ARGV[2]) and 'n' or 'y'
