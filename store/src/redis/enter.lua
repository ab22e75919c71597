local zones_key, character_key, replies_key = unpack(KEYS)
local zone, zone_fence, login, resume, token, rescue_from = unpack(ARGV)

if not fence_holds(zones_key, zone, zone_fence) then return { 'zone_fenced', false } end
local fence, last_login, last_zone, revision, value, position =
  unpack(redis.call('HMGET', character_key, 'fence', 'login', 'zone', 'revision', 'value', 'position'))
if resume == '1' and last_login and last_login ~= login then return { 'superseded', false } end
if last_zone and last_zone ~= zone and last_zone ~= rescue_from then return { 'elsewhere', false } end

local replies = {}
for i, entry in ipairs(redis.call('LRANGE', replies_key, 0, -1)) do
  local line_end = string.find(entry, '\n', 1, true)
  replies[i] = { string.sub(entry, 1, line_end - 1), string.sub(entry, line_end + 1) }
end

local epoch = digits(fence and string.match(fence, '^%d+') + 1 or 1)
redis.call('HSET', character_key, 'fence', epoch .. '/' .. token, 'login', login, 'zone', zone)
if last_login ~= login then redis.call('HDEL', character_key, 'last_request') end
if last_zone ~= zone then
  redis.call('HDEL', character_key, 'position')
  position = false
end
return { 'entered', { epoch, revision or 0, value or '', position, replies } }
