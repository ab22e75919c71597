-- Finds a character a seat. Each `find_` gives a plan, or nil and the barrier, and writes nothing.

-- A zone and its first player.
local NEW_ZONE_LOAD = 2

local function take_wanted()
  return { prefix = arg(), kind = arg(), holder = arg(), max_held = tonumber(arg()) }
end

local function take_room()
  if not is_given() then return nil end
  local room = { max_players = tonumber(arg()), overflows = is_given(), party = {} }
  for i = 1, arg() do room.party[i] = arg() end
  return room
end

local function is_seated(zone, player)
  local until_ms = redis.call('ZSCORE', key('seats', zone), player)
  return until_ms and (until_ms == 'inf' or now < tonumber(until_ms))
end

local function seats_taken(zone)
  return redis.call('ZCOUNT', key('seats', zone), '(' .. digits(now), '+inf')
end

local function plan_instance(prefix, id, index_key, field)
  local lease, has_room = choose_node(true)
  if not has_room then return nil, 'cluster_full' end
  local zone = prefix .. ':' .. id
  return { zone = zone, new = { lease = lease, index_key = index_key, field = field or zone } }
end

local function find_instance(wanted, id)
  local index_key = key('instances', wanted.kind, wanted.holder)
  local zone = redis.call('HGET', index_key, wanted.prefix)
  if zone then return { zone = zone } end
  if redis.call('HLEN', index_key) >= wanted.max_held then return nil, 'holder_full' end
  return plan_instance(wanted.prefix, id, index_key, wanted.prefix)
end

-- Wherever the party is, or else the first copy with room for all of it, or else a new one.
local function find_copy(zone, player, room, id)
  local base = string.match(zone, '^[^:]*')
  local index_key = key('instances', 'copies', base)
  local copies, open = redis.call('HKEYS', index_key), {}
  table.sort(copies)
  table.insert(copies, 1, base)
  table.insert(copies, 1, zone)
  for _, copy in ipairs(copies) do
    if not is_quarantined(read_claim(copy)) then open[#open + 1] = copy end
  end
  for _, member in ipairs({ player, unpack(room.party) }) do
    for _, copy in ipairs(open) do
      if is_seated(copy, member) then return { zone = copy } end
    end
  end
  for _, copy in ipairs(open) do
    local taken = seats_taken(copy)
    if taken == 0 or taken + math.max(#room.party, 1) <= room.max_players then return { zone = copy } end
  end
  return plan_instance(base, id, index_key)
end

local function find_seat(zone, player, room, id)
  local claim = read_claim(zone)
  if not claim and is_instance(zone) then return nil, 'gone' end
  if is_quarantined(claim) then return nil, 'quarantined' end
  if room and room.overflows then return find_copy(zone, player, room, id) end
  if room and not is_seated(zone, player) and seats_taken(zone) >= room.max_players then return nil, 'zone_full' end
  return { zone = zone }
end

local function make_instance(plan)
  if not plan.new then return end
  place(plan.zone, nil, plan.new.lease, NEW_ZONE_LOAD)
  redis.call('HSET', plan.new.index_key, plan.new.field, plan.zone)
  redis.call('HSET', key('holder', plan.zone), 'index', plan.new.index_key, 'field', plan.new.field)
end

-- The seat is only held. The zone's next checkpoint says that the player has really come.
local function seat(plan, player, from)
  make_instance(plan)
  if from then redis.call('ZREM', key('seats', from), player) end
  redis.call('ZREMRANGEBYSCORE', key('seats', plan.zone), '-inf', digits(now))
  redis.call('ZADD', key('seats', plan.zone), digits(now + SEAT_HOLD_MS), player)
end

