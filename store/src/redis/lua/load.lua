local cells = {}
for index, shelf_key in ipairs(KEYS) do
  local fields, all = {}, redis.call('HGETALL', shelf_key)
  for i = 1, #all, 2 do fields[all[i]] = all[i + 1] end
  for i = 1, #all, 2 do
    local name = string.match(all[i], '^r:(.*)$')
    if name then cells[#cells + 1] = { index - 1, name, all[i + 1], fields['v:' .. name] or '' } end
  end
end
return cells
