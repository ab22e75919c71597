local zone, fence, snapshot = arg(), arg(), arg()
local load = is_given() and tonumber(arg())

local claim = read_claim(zone)
if not holds(claim, fence) then return false end
local successor = load and choose_node(is_instance(zone), claim.incarnation)

redis.call('SET', key('snapshot', zone), snapshot)
if successor then
  place(zone, claim, successor, load)
else
  write_claim(zone, claim, { fence = claim.epoch .. '/0', incarnation = 0, phase = 'unloaded', phase_ms = now, node = '' })
end
return false
