-- Runs first on each connection, and finds out whether Redis has lost anything that the caller saw.
--
-- Steps that must last are counted, and every answer carries the count. A term is one server's
-- unbroken run. Whoever first meets another server notes the count at which the last term ended.
local format, server, new_term, seen_term, seen_count = arg(), arg(), arg(), arg(), tonumber(arg())

local found = redis.call('GET', key('format'))
if found and found ~= format then return { found, '', 0 } end
if not found then redis.call('SET', key('format'), format) end

local last_server, term, count, last_term, last_count, voided_term =
  unpack(redis.call('HMGET', key('history'), 'server', 'term', 'count', 'last_term', 'last_count', 'voided_term'))
if last_server ~= server then
  last_term, last_count, term = term or '', count or 0, new_term
  redis.call('HSET', key('history'), 'server', server, 'term', term, 'last_term', last_term, 'last_count', last_count)
end
local kept = seen_term == term and (count or 0) or seen_term == last_term and last_count or -1
if seen_term == '' or seen_count <= tonumber(kept) then return { format, term, 0 } end

-- Any zone may hold what no longer happened. Each loses its fence, claims again and reloads.
if voided_term ~= term then
  redis.call('HSET', key('history'), 'voided_term', term)
  local all = redis.call('HGETALL', key('zones'))
  for i = 1, #all, 2 do
    local claim = parse_claim(all[i + 1])
    if claim.phase == 'running' then
      write_claim(all[i], claim, {
        fence = claim.epoch .. '/0', incarnation = claim.incarnation, phase = 'placed', phase_ms = now, node = claim.node,
      })
    end
    redis.call('DEL', key('snapshot', all[i]))
  end
end
return { format, term, 1 }
