local nodes_key = KEYS[1]
local name, incarnation, address, length_ms, load, is_first = unpack(ARGV)
local FORGET_AFTER_MS = 3600 * 1000

local now = now_ms()
local held = parse_lease(redis.call('HGET', nodes_key, name))
if held and held.incarnation ~= incarnation and now < held.deadline_ms
    and not (is_first == '1' and held.address == address) then
  return { held.deadline_ms, held.address }
end

if is_first == '1' then
  local all = redis.call('HGETALL', nodes_key)
  for i = 1, #all, 2 do
    if parse_lease(all[i + 1]).deadline_ms + FORGET_AFTER_MS < now then
      redis.call('HDEL', nodes_key, all[i])
    end
  end
end
redis.call('HSET', nodes_key, name, table.concat({ incarnation, digits(now + length_ms), load, address }, ' '))
return { now, false }
