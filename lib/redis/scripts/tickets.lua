-- A ticket reads "<arrival, 16 digits>:<r or w>:<client, 16 digits>:<call>", and "*<count>" follows if it is for
-- several names or permits. Each also has a key of its own, whose expiry is its life and whose value says whether its
-- client listens for notices.

local function arrival_of(ticket)
  return string.sub(ticket, 1, 16)
end

local function is_reader(ticket)
  return string.sub(ticket, 18, 18) == 'r'
end

local function count_of(ticket)
  return tonumber(string.match(ticket, '%*(%d+)$') or 1)
end

-- Returns the key whose expiry is the ticket's life. A ticket for several names or permits has it under another name,
-- where release 0.1.0 does not look. That release cannot pass a reservation and could wait behind it for ever, so it is
-- better that it takes the ticket for dead.
local function life_of(ticket)
  return (count_of(ticket) > 1 and SIDE .. '@ticket_for_several@' or TICKET) .. ticket
end
