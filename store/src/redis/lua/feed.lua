local feed_key, feed_length_key = key('feed'), key('feed_length')
local first, limit = arg(), arg()

local entries = {}
for i, entry in ipairs(redis.call('XRANGE', feed_key, '0-' .. first, '+', 'COUNT', limit) or {}) do
  entries[i] = { string.sub(entry[1], 3), entry[2][2] }
end
return { entries, redis.call('GET', feed_length_key) or 0 }
