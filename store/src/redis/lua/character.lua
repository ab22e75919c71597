return redis.call('HMGET', key('character', arg()), 'zone', 'revision', 'value')
