-- Stands before every script.
--
-- Scripts do not roll back, so each does all that can fail before its first write. Lua's numbers
-- lose precision, so values, tokens, incarnations and revisions are only ever compared as strings.

local function now_ms()
  local time = redis.call('TIME')
  return time[1] * 1000 + math.floor(time[2] / 1000)
end

local function digits(number)
  return string.format('%.0f', number)
end

local function parse_lease(text)
  if not text then return nil end
  local incarnation, deadline_ms, load, address = string.match(text, '^(%d+) (%d+) (%d+) (.*)$')
  return { incarnation = incarnation, deadline_ms = tonumber(deadline_ms), load = load, address = address }
end

local function parse_claim(text)
  if not text then return nil end
  local fence, epoch, incarnation, node = string.match(text, '^((%d+)/%d+) (%d+) (.*)$')
  return { fence = fence, epoch = epoch, incarnation = incarnation, node = node }
end

local function fence_holds(zones_key, zone, fence)
  local claim = parse_claim(redis.call('HGET', zones_key, zone))
  return claim ~= nil and claim.fence == fence
end

