local cells = {}
for i, shelf_key in ipairs(KEYS) do
  local revision, value = unpack(redis.call('HMGET', shelf_key, 'r:' .. ARGV[i], 'v:' .. ARGV[i]))
  cells[i] = { revision or 0, value or '' }
end
return cells
