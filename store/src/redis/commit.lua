local keys_taken, args_taken = 0, 0
local function key() keys_taken = keys_taken + 1; return KEYS[keys_taken] end
local function arg() args_taken = args_taken + 1; return ARGV[args_taken] end

local zones_key, feed_key, feed_length_key, replies_key = key(), key(), key(), key()
local zone, zone_fence, request_line, reply = arg(), arg(), arg() .. '\n', arg()
local remembered_replies, window, feed_capacity = arg(), arg(), arg()
local actor = arg() == '1' and {
  key = key(), login = arg(), number = arg(), fence = arg(), revision = arg(), value = arg() == '1' and arg(),
}

-- The request id.
for _, entry in ipairs(redis.call('LRANGE', replies_key, 0, -1)) do
  if string.sub(entry, 1, #request_line) == request_line then
    return { 'repeated', string.sub(entry, #request_line + 1) }
  end
end
local login, last_request, fence, revision
if actor then
  login, last_request, fence, revision =
    unpack(redis.call('HMGET', actor.key, 'login', 'last_request', 'fence', 'revision'))
  last_request = tonumber(last_request or 0)
  if login == actor.login and actor.number + window <= last_request then return { 'expired', false } end
end

-- The fences.
if not fence_holds(zones_key, zone, zone_fence) then return { 'zone_fenced', false } end
if actor and (fence ~= actor.fence or (revision or '0') ~= actor.revision) then
  return { 'character_fenced', false }
end

-- The revisions.
local stale = {}
for index = 0, arg() - 1 do
  local shelf_key, name, read = key(), arg(), arg()
  local current = redis.call('HGET', shelf_key, 'r:' .. name) or '0'
  if current ~= read then
    stale[#stale + 1] = { index, current, redis.call('HGET', shelf_key, 'v:' .. name) or '' }
  end
end
if #stale > 0 then return { 'conflict', stale } end

-- A key of the wrong type fails here, and not between two writes.
local writes = {}
for i = 1, arg() do
  writes[i] = { shelf_key = key(), index_key = key(), map = arg(), name = arg(), value = arg() }
  redis.call('HLEN', writes[i].shelf_key)
  redis.call('SCARD', writes[i].index_key)
end
local feed_length = args_taken < #ARGV and tonumber(redis.call('GET', feed_length_key) or 0)

-- The feed comes first because XADD alone can still refuse, and would at its first entry.
if feed_length then
  while args_taken < #ARGV do
    feed_length = feed_length + 1
    redis.call('XADD', feed_key, 'MAXLEN', feed_capacity, '0-' .. digits(feed_length), 'v', arg())
  end
  redis.call('SET', feed_length_key, digits(feed_length))
end
if redis.call('RPUSH', replies_key, request_line .. reply) > tonumber(remembered_replies) then
  redis.call('LPOP', replies_key)
end
for _, write in ipairs(writes) do
  redis.call('HSET', write.shelf_key, 'v:' .. write.name, write.value)
  if redis.call('HINCRBY', write.shelf_key, 'r:' .. write.name, 1) == 1 then
    redis.call('SADD', write.index_key, write.map)
  end
end
if actor then
  if tonumber(actor.number) > last_request then redis.call('HSET', actor.key, 'last_request', actor.number) end
  if actor.value then
    redis.call('HSET', actor.key, 'value', actor.value)
    redis.call('HINCRBY', actor.key, 'revision', 1)
  end
end
return { 'applied', false }
