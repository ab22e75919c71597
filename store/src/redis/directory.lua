local nodes_key, zones_key = unpack(KEYS)
local zone = ARGV[1]

local leases, all = {}, redis.call('HGETALL', nodes_key)
for i = 1, #all, 2 do
  local lease = parse_lease(all[i + 1])
  leases[#leases + 1] = { all[i], lease.incarnation, lease.address, lease.deadline_ms, lease.load }
end

local claims = {}
all = zone and { zone, redis.call('HGET', zones_key, zone) } or redis.call('HGETALL', zones_key)
for i = 1, #all, 2 do
  local claim = parse_claim(all[i + 1])
  if claim then claims[#claims + 1] = { all[i], claim.epoch, claim.incarnation } end
end
return { now_ms(), leases, claims }
