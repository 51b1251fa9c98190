-- Takes the records that this node has refused off the count of their batch.
--
-- ARGV: the words of common.lua; the batch's id; how many records were refused.
-- Returns y.

--include common
--include batches

leave_batch(ARGV[4], tonumber(ARGV[5]))
return 'y'
