-- Runs one operation of `backend/mod.rs` in one partition. `program.rs` writes its instructions.
--
-- Scripts do not roll back, so all that can fail comes before the first write. Values are only ever
-- compared as strings, since Lua's numbers lose precision.

local call, header_key, export_key = redis.call, KEYS[1], KEYS[2]
local DONE, LOCKED, REFUSED, CLOSED = 0, 1, 2, 3

-- Nothing runs on a world that is lost, or that is not the one which the caller opened.
local header = call('HMGET', header_key, 'term', 'count', 'lost', 'export')
local count, export = tonumber(header[2]) or 0, header[4]
if ARGV[2] ~= '' and (header[1] ~= ARGV[2] or header[3] or count < tonumber(ARGV[3])) then
  return redis.error_reply('HISTORY the history has changed')
end

-- The verdict, the count, the time, the partition's clock, and then the answer to each read.
local answer = { DONE, count, 0, 0 }

-- While an export runs, it gets the value that each field had at its moment. See `export.lua`.
local function preserve(key, field)
  local value = call('HGET', key, field)
  call('HSETNX', export_key, #key .. ' ' .. key .. field, value and '=' .. value or '')
end

local program, at, last = ARGV[1], 1, 3
while at <= #program do
  local op, key, length
  op, key, length, at = struct.unpack('<c1I4I2', program, at)
  key = KEYS[key]
  local first = last + 1
  last = last + length

  if op == 'f' then
    for i = first, last, 2 do
      local value, start = call('HGET', key, ARGV[i]) or '', ARGV[i + 1]
      if value ~= start and (start == '' or string.sub(value, 1, #start) ~= start) then
        answer[1] = REFUSED
        return answer
      end
    end
  elseif op == 'P' then
    if export then
      for i = first, last, 2 do preserve(key, ARGV[i]) end
    end
    call('HSET', key, unpack(ARGV, first, last))
  elseif op == 'A' then
    -- The arguments are the longest that the log may get, its capacity, and the entries.
    local size = call('RPUSH', key, unpack(ARGV, first + 2, last))
    if size > tonumber(ARGV[first]) then
      call('LTRIM', key, size - ARGV[first + 1], -1)
      call('HINCRBY', header_key, key, size - ARGV[first + 1])
    end
  elseif op == 'C' or op == 'W' or op == 'V' then
    -- The writes begin. A full Redis judges a script by its first write, so that is a counting one,
    -- or for a vital operation a deletion.
    if export and call('EXISTS', export_key) == 0 then
      export = false
      call('HDEL', header_key, 'export')
    elseif export == 'closed' then
      answer[1] = CLOSED
      return answer
    end
    if op == 'C' then
      answer[2] = call('HINCRBY', header_key, 'count', 1)
    elseif op == 'V' then
      call('HDEL', header_key, '')
    end
  elseif op == 'u' then
    local locks = call('HVALS', key)
    if #locks > 0 then
      local held, tokens = table.concat(locks), ARGV[first]
      for i = 1, #tokens, 8 do
        if string.find(held, string.sub(tokens, i, i + 7), 1, true) then
          answer[1] = LOCKED
          return answer
        end
      end
    end
  elseif op == 'h' or op == 'l' then
    -- Without a bound, it only checks the key's type.
    local size = call(op == 'h' and 'HLEN' or 'LLEN', key)
    if length > 0 and size > tonumber(ARGV[first]) then
      answer[1] = REFUSED
      return answer
    end
  elseif op == 'D' then
    if export then
      for i = first, last do preserve(key, ARGV[i]) end
    end
    call('HDEL', key, unpack(ARGV, first, last))
  elseif op == 'N' then
    if export then preserve(key, answer[2]) end
    call('HSET', key, answer[2], ARGV[first])
  elseif op == 't' then
    local time = call('TIME')
    answer[3] = time[1] * 1000 + math.floor(time[2] / 1000)
    answer[4] = math.max(answer[3], tonumber(call('HGET', header_key, 'clock')) or 0)
  elseif op == '<' or op == '>' then
    if (answer[4] < tonumber(ARGV[first])) ~= (op == '<') then
      answer[1] = REFUSED
      return answer
    end
  elseif op == 'b' then
    if (tonumber(call('HGET', key, ARGV[first])) or 0) >= tonumber(ARGV[last]) then
      answer[1] = REFUSED
      return answer
    end
  elseif op == 'g' then
    answer[#answer + 1] = call('HMGET', key, unpack(ARGV, first, last))
  elseif op == 'p' then
    answer[#answer + 1] = call('HSCAN', key, ARGV[first], 'COUNT', ARGV[last])
  elseif op == 's' then
    answer[#answer + 1] = call('HLEN', key)
  elseif op == 'e' then
    -- The header says how many entries each log has dropped.
    local start, size, limit = tonumber(call('HGET', header_key, key)) or 0, call('LLEN', key), tonumber(ARGV[last])
    local index = math.min(math.max(ARGV[first] - start, 0), size)
    answer[#answer + 1] = { start, size, index, limit > 0 and call('LRANGE', key, index, index + limit - 1) or {} }
  elseif op == 'U' then
    local present = {}
    for i = first, last, 2 do
      if call('HEXISTS', key, ARGV[i]) == 1 then
        if export then preserve(key, ARGV[i]) end
        present[#present + 1], present[#present + 2] = ARGV[i], ARGV[i + 1]
      end
    end
    if #present > 0 then call('HSET', key, unpack(present)) end
  elseif op == 'M' then
    -- Access rules may forbid a channel, and an invalidation is not worth half a commit.
    redis.pcall(ARGV[first], header_key, ARGV[last])
  elseif op == '+' then
    if export then preserve(key, ARGV[first]) end
    if call('HINCRBY', key, ARGV[first], ARGV[last]) <= 0 then call('HDEL', key, ARGV[first]) end
  elseif op == 'X' then
    if export then
      for _, field in ipairs(call('HKEYS', key)) do preserve(key, field) end
    end
    call('UNLINK', key)
  elseif op == 'R' or op == 'T' then
    local index = ARGV[first] - (tonumber(call('HGET', header_key, key)) or 0)
    if op == 'R' and index >= 0 and index < call('LLEN', key) then
      call('LSET', key, index, ARGV[last])
    elseif op == 'T' and index > 0 then
      call('LTRIM', key, index, -1)
      call('HSET', header_key, key, ARGV[first])
    end
  elseif op == 'K' then
    if tonumber(ARGV[first]) > (tonumber(call('HGET', header_key, 'clock')) or 0) then
      call('HSET', header_key, 'clock', ARGV[first])
    end
  elseif op == 'B' then
    -- A write of no meaning, so that a `WAIT` on this connection covers all that was written before.
    call('HDEL', header_key, '')
    call('HINCRBY', header_key, 'barriers', 1)
  end
end
return answer
