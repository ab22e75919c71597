if redis.call('EXISTS', key('export')) == 1 then return 0 end
hold()
return 1
