-- The three words that the arguments of every lock script start with, and the names of the side keys. The build
-- replaces each name between two at signs with that constant of keys.hpp or shared_numbers.hpp.
--
-- ARGV[1] is the side prefix. ARGV[2] starts the life of each of the client's tickets, as tickets.lua describes.
-- ARGV[3] is '1' if records count.
--
-- Lua creates a script's functions anew in every call, which takes time. So the scripts that run most often include a
-- part only in the branch that needs it. They also pass numbers to Redis as strings, since Redis takes longer to print
-- a number than to run most commands.

local SIDE, WAITER, USES_RECORDS = ARGV[1], ARGV[2], ARGV[3] == '1'
local RECORD, INDEX, QUEUE, WATCHERS = SIDE .. '@record@', SIDE .. '@index@', SIDE .. '@queue@', SIDE .. '@watchers@'
local TICKET, PAYLOAD = SIDE .. '@ticket@', SIDE .. '@payload@'
local MARKER = '@readers_marker@'

-- This key exists while any name has watchers, so that a batch need not look for those of each name.
local WATCHED = SIDE .. '@watched@'
