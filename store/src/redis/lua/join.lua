-- Runs first in each partition on each connection, and finds out whether Redis has lost anything.
local server, new_id, may_create = ARGV[1], ARGV[2], ARGV[3] == '1'
local mark = ARGV[4] and { world = ARGV[4], term = ARGV[5], count = tonumber(ARGV[6]), seen_ms = tonumber(ARGV[7]) }

if header.importing then return { 'importing', '', '', now } end

local verdict = 'whole'
if mark and tonumber(header.accepted_ms or 0) > mark.seen_ms then
  verdict = 'changed'
elseif mark and header.world and header.world ~= mark.world then
  -- A world that was there while the caller saw its own is somebody else's, and is left alone.
  if tonumber(header.born_ms or now) < mark.seen_ms then return { 'replaced', '', '', now } end
  verdict = 'gone'
elseif not header.world and (mark or not may_create) then
  verdict = 'gone'
elseif mark and count_in(mark.term) < mark.count then
  verdict = 'rolled_back'
end

if not header.world then write('world', new_id) end
if not header.born_ms then write('born_ms', now) end
if header.server ~= server or not header.term then
  write('server', server)
  begin_term(new_id)
end
-- The note stops the processes that never saw what is missing, and those that start later.
if (verdict == 'gone' or verdict == 'rolled_back') and not header.lost then write('lost', verdict) end
-- Only a write lets the caller find out whether this server's replicas follow it.
if header.lost then redis.call('HINCRBY', KEYS[1], 'barriers', 1) end
return { header.lost or verdict, header.world, header.term, now }
