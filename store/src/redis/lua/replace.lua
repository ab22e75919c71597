-- Replaces a key by what one command writes. After a deletion, a full Redis lets a script go on.
redis.call('UNLINK', KEYS[1])
return redis.call(ARGV[1], KEYS[1], unpack(ARGV, 2))
