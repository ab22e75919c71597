local zone = arg()

local claim = read_claim(zone)
if not claim and is_instance(zone) then return { 'gone', {} } end
local first = keeper(claim)
if first and claim.phase == 'quarantined' then return { 'quarantined', {} } end
local is_running = first and claim.phase == 'running'
if not first then
  first = choose_node(is_instance(zone))
  if not first then return { 'nodes', {} } end
  place(zone, claim, first, 1 + redis.call('ZCARD', key('seats', zone)))
end

local nodes = { { first.name, first.incarnation, first.address } }
for _, it in ipairs(is_running and {} or members()) do
  if it.name ~= first.name and it.standing ~= STOPPING then
    nodes[#nodes + 1] = { it.name, it.incarnation, it.address }
  end
end
return { 'nodes', nodes }
