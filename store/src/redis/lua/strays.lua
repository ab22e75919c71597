local incarnation, cursor = arg(), arg()

local mine = {}
local page = redis.call('HSCAN', key('zones'), cursor, 'COUNT', 256)
for i = 1, #page[2], 2 do
  local zone = page[2][i]
  local claim = parse_claim(page[2][i + 1])
  if keeper(claim) then
    local is_due = claim.phase == 'running' or claim.phase == 'placed' and claim.phase_ms + STRAY_AFTER_MS <= now
    if is_due and claim.incarnation == incarnation then mine[#mine + 1] = zone end
  elseif claim.phase ~= 'unloaded' or is_instance(zone) then
    local lease = choose_node(is_instance(zone))
    if lease then place(zone, claim, lease, 1 + redis.call('ZCARD', key('seats', zone))) end
  end
end
return { mine, page[1] }
