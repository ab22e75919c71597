local zone, node, incarnation, token = arg(), arg(), arg(), arg()

if not live_leases()[incarnation] then return { 'no_lease', false, false, '' } end
local held = read_claim(zone)
if not held and is_instance(zone) then return { 'gone', false, false, '' } end
if is_quarantined(held) then return { 'quarantined', false, false, '' } end
if keeper(held) and held.incarnation ~= incarnation
    and (held.phase == 'running' or now < held.phase_ms + RESERVATION_MS) then
  return { 'owned', false, held.node, '' }
end

local snapshot, state = unpack(redis.call('MGET', key('snapshot', zone), key('state', zone)))
local seated = redis.call('ZRANGEBYSCORE', key('seats', zone), '+inf', '+inf')
local epoch = digits(held and held.epoch + 1 or 1)
write_claim(zone, held, {
  fence = epoch .. '/' .. token, incarnation = incarnation, phase = 'running', phase_ms = now, node = node,
})
redis.call('HDEL', key('checkpoints'), zone)
redis.call('DEL', key('own', zone), key('snapshot', zone))
for _, player in ipairs(seated) do redis.call('ZADD', key('seats', zone), digits(now + SEAT_HOLD_MS), player) end
return { 'granted', epoch, snapshot, state or '' }
