local zone, shelf_kind = arg(), arg()
local fence = is_given() and arg()

local claim = read_claim(zone)
if not claim or not is_instance(zone) or fence and not holds(claim, fence) then return false end
local taken = seats_taken(zone)
if taken > 0 then return taken end
local index_key, field = unpack(redis.call('HMGET', key('holder', zone), 'index', 'field'))
local maps = redis.call('SMEMBERS', key('shelves', shelf_kind, zone))

write_claim(zone, claim, nil)
if index_key then redis.call('HDEL', index_key, field) end
for _, map in ipairs(maps) do redis.call('DEL', key('shelf', shelf_kind, zone, map)) end
redis.call('HDEL', key('checkpoints'), zone)
redis.call('DEL', key('shelves', shelf_kind, zone), key('holder', zone), key('seats', zone), key('snapshot', zone),
  key('state', zone), key('own', zone), key('replies', 'zone', zone))
return 0
