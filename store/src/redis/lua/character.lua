return redis.call('HMGET', key('character', arg()), 'zone', 'fence', 'revision', 'value', 'state')
