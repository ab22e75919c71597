local running = {}
for i, it in ipairs(members()) do running[i] = it.name end
if #running == 0 then redis.call('SET', key('format'), arg()) end
return running
