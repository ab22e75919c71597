local feed_key, feed_length_key = unpack(KEYS)
local first, limit = unpack(ARGV)

local entries = {}
for i, entry in ipairs(redis.call('XRANGE', feed_key, '0-' .. first, '+', 'COUNT', limit) or {}) do
  entries[i] = { string.sub(entry[1], 3), entry[2][2] }
end
return { entries, redis.call('GET', feed_length_key) or 0 }
