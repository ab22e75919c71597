-- An operator's word that the partition goes on from what Redis has now. An import and a migration
-- end with it. Returns the loss that had been noted.
local ticket, world_id, new_id = ARGV[1], ARGV[2], ARGV[3]

if (header.importing or '') ~= ticket then return redis.error_reply('HISTORY another import has begun') end
if header.world ~= world_id then
  write('world', world_id)
  write('born_ms', now)
end
begin_term(new_id)
write('accepted_ms', now)
redis.call('HDEL', KEYS[1], 'lost', 'importing')
return header.lost or false
