-- The keys after these two are characters, each with its fence and position among the arguments.
local zones_key, checkpoints_key = KEYS[1], KEYS[2]
local zone, zone_fence, number = ARGV[1], ARGV[2], ARGV[3]

if not fence_holds(zones_key, zone, zone_fence) then return 0 end
if tonumber(number) <= tonumber(redis.call('HGET', checkpoints_key, zone) or 0) then return 1 end

local positions = {}
for i = 3, #KEYS do
  if redis.call('HGET', KEYS[i], 'fence') == ARGV[2 * i - 2] then positions[KEYS[i]] = ARGV[2 * i - 1] end
end
if next(positions) then redis.call('HSET', checkpoints_key, zone, number) end
for character_key, position in pairs(positions) do
  redis.call('HSET', character_key, 'position', position)
end
return 1
