if redis.call('GET', key('format')) ~= arg() then error('another import has begun', 0) end
while args_taken < #ARGV do
  local words = tonumber(arg())
  redis.call(unpack(ARGV, args_taken + 1, args_taken + words))
  args_taken = args_taken + words
end
return false
