-- A partition's history, by which a loss of acknowledged writes is recognised. It stands before
-- `join.lua` and `accept.lua`, whose first key is the partition's header.
--
-- Operations that must last are counted, and every answer carries the count. A term is one server's
-- unbroken run. Whoever first meets another server notes the count at which the last term ended. A
-- process that has seen a higher count in that term, or a term that is not noted, has found a loss.

local TERMS_KEPT = 100

local header = {}
local all = redis.call('HGETALL', KEYS[1])
for i = 1, #all, 2 do header[all[i]] = all[i + 1] end

local time = redis.call('TIME')
local now = string.format('%.0f', time[1] * 1000 + math.floor(time[2] / 1000))

-- After a deletion, a full Redis lets a script go on writing.
redis.call('HDEL', KEYS[1], '')

local function write(field, value)
  header[field] = value
  redis.call('HSET', KEYS[1], field, value)
end

local function begin_term(id)
  if header.term then
    local slot = redis.call('HINCRBY', KEYS[1], 'terms', 1) % TERMS_KEPT
    write('term:' .. slot, header.term .. ' ' .. (header.count or 0))
  end
  write('term', id)
end

-- How far the history got in a term, or -1 if it had no such term.
local function count_in(term)
  if term == header.term then return tonumber(header.count or 0) end
  for field, value in pairs(header) do
    local id, count = string.match(value, '^(%d+) (%d+)$')
    if id == term and string.find(field, '^term:') then return tonumber(count) end
  end
  return -1
end

