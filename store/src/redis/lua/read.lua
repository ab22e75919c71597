local cells = {}
for i, shelf_key in ipairs(KEYS) do
  local name = arg()
  local revision, value = unpack(redis.call('HMGET', shelf_key, 'r:' .. name, 'v:' .. name))
  cells[i] = { revision or 0, value or '' }
end
return cells
