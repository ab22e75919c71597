local zone, zone_fence, number = arg(), arg(), arg()
local state = is_given() and arg()

if not holds(read_claim(zone), zone_fence) then return 0 end
if tonumber(number) <= tonumber(redis.call('HGET', key('checkpoints'), zone) or 0) then return 1 end

local positions = {}
for _ = 1, arg() do
  local it = { player = arg(), fence = arg(), value = arg(), has_left = is_given(), state = is_given() and arg() }
  it.key = key('character', it.player)
  if redis.call('HGET', it.key, 'fence') == it.fence then positions[#positions + 1] = it end
end
if state or #positions > 0 then redis.call('HSET', key('checkpoints'), zone, number) end
if state then redis.call('SET', key('state', zone), state) end
local seats_key, seated = key('seats', zone), {}
for i, it in ipairs(positions) do
  redis.call('HSET', it.key, 'position', it.value)
  if it.state then redis.call('HSET', it.key, 'state', it.state) end
  if it.has_left then
    redis.call('ZREM', seats_key, it.player)
  else
    seated[#seated + 1], seated[#seated + 2] = '+inf', it.player
  end
  -- Lua can unpack only so many.
  if #seated == 1000 or (#seated > 0 and i == #positions) then
    redis.call('ZADD', seats_key, unpack(seated))
    seated = {}
  end
end
if state or #positions > 0 then note_changes() end
return 1
