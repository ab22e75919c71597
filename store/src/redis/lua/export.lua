-- Takes a partition through an export, and says whether the export still holds it.
--
-- While the export's table exists, a closed partition takes no writes, and an open one first saves
-- there what it overwrites. The table expires unless the export goes on, which the export notices.
local header_key, export_key, outbox_key, feed_key = KEYS[1], KEYS[2], KEYS[3], KEYS[4]
local action, ticket, hold_ms = ARGV[1], ARGV[2], ARGV[3]

-- After a deletion, a full Redis lets a script go on writing.
redis.call('HDEL', header_key, '')
if action == 'closed' then redis.call('HSETNX', export_key, 'ticket', ticket) end
if redis.call('HGET', export_key, 'ticket') ~= ticket then return false end

if action == 'end' then
  redis.call('UNLINK', export_key)
  redis.call('HDEL', header_key, 'export')
else
  redis.call('PEXPIRE', export_key, hold_ms)
  redis.call('HSET', header_key, 'export', action == 'closed' and 'closed' or 'open')
end

-- Logs are not saved, so the moment needs the outbox's entries, and the feed's end and last entry.
local time = redis.call('TIME')
local outbox_start, feed_start = unpack(redis.call('HMGET', header_key, outbox_key, feed_key))
return {
  time[1] * 1000 + math.floor(time[2] / 1000), redis.call('HGETALL', header_key), outbox_start or 0,
  action == 'open' and redis.call('LRANGE', outbox_key, 0, -1) or {}, (feed_start or 0) + redis.call('LLEN', feed_key),
  redis.call('LINDEX', feed_key, -1),
}
