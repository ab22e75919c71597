local nodes_key, zones_key, checkpoints_key, own_key = unpack(KEYS)
local zone, node, incarnation, token = unpack(ARGV)

local now = now_ms()
local function is_alive(name, its_incarnation)
  local lease = parse_lease(redis.call('HGET', nodes_key, name))
  return lease and lease.incarnation == its_incarnation and now < lease.deadline_ms
end

if not is_alive(node, incarnation) then return { false, false } end
local held = parse_claim(redis.call('HGET', zones_key, zone))
if held and held.incarnation ~= incarnation and is_alive(held.node, held.incarnation) then
  return { false, held.node }
end

local epoch = digits(held and held.epoch + 1 or 1)
redis.call('HDEL', checkpoints_key, zone)
redis.call('DEL', own_key)
redis.call('HSET', zones_key, zone, table.concat({ epoch .. '/' .. token, incarnation, node }, ' '))
return { epoch, false }
