check_ticket()
redis.call('SREM', key('export'), ticket)
local changed = read_keys(redis.call('SPOP', key('export'), arg()))
if redis.call('EXISTS', key('export')) == 1 then
  hold()
  return { changed, false }
end

-- Nothing that has been read is out of date now.
local newest = redis.call('XREVRANGE', key('feed'), '+', '-', 'COUNT', 1)[1]
return { changed, { digits(clock_ms()), { newest and { string.sub(newest[1], 3), newest[2][2] } } } }
