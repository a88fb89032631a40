-- One process's report of who is connected to it, and a sweep for users whose time is up.
-- Every time is Redis's own, so that the processes' clocks need not agree.
local process, reports = ARGV[1], cjson.decode(ARGV[2])
local hold_ms, settle_ms = tonumber(ARGV[3]), tonumber(ARGV[4])
local ROSTER_SECONDS = 90 * 24 * 3600

local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)

-- A new epoch means that Redis was emptied or out of reach. Until the processes have had time to
-- report again, a missing key says nothing about a user.
redis.call('SET', 'presence:epoch', now, 'NX')
redis.call('EXPIRE', 'presence:epoch', 10)
local epoch = tonumber(redis.call('GET', 'presence:epoch'))
local is_settling = now - epoch < settle_ms

local changes = {}
local function announce(tenant, user, name, is_online)
  changes[tenant] = changes[tenant] or {}
  table.insert(changes[tenant], { user, name, is_online })
end

local function record(tenant, user, name, was_announced, grace_ms, left_ms_ago)
  local holds = 'presence:holds:' .. user
  local online_until = now + hold_ms
  if grace_ms == 0 then
    redis.call('ZADD', holds, online_until, process)
    redis.call('PEXPIRE', holds, hold_ms)
  else
    redis.call('ZREM', holds, process)
    local latest_hold = redis.call('ZRANGE', holds, -1, -1, 'WITHSCORES')[2]
    online_until = math.max(now + grace_ms, tonumber(latest_hold) or 0)
  end
  redis.call('SET', 'presence:' .. user, '1', 'PX', online_until - now)

  local roster = 'presence:tenant:' .. tenant
  redis.call('ZADD', roster, 'GT', (now - left_ms_ago) / 1000, user)
  redis.call('EXPIRE', roster, ROSTER_SECONDS)
  local is_new = redis.call('ZADD', 'presence:due', online_until, tenant .. user .. name) == 1
  -- A grace of 1 ms is one that ran out while Redis was away.
  if is_new and online_until > now + 1 and not (was_announced and is_settling) then
    announce(tenant, user, name, true)
  end
end

for _, report in ipairs(reports) do
  if redis.call('EXISTS', 'presence:erased:' .. report[2]) == 0 then
    record(unpack(report))
  end
end

if not is_settling then
  for _, due in ipairs(redis.call('ZRANGEBYSCORE', 'presence:due', 0, now, 'LIMIT', 0, 5000)) do
    local tenant, user, name = due:sub(1, 36), due:sub(37, 72), due:sub(73)
    redis.call('ZREM', 'presence:due', due)
    redis.call('DEL', 'presence:' .. user)
    announce(tenant, user, name, false)
  end
end

for tenant, changed in pairs(changes) do
  local stream = 'presence:changes:' .. tenant
  redis.call('XADD', stream, 'MAXLEN', '~', 2000, '*', 'users', cjson.encode(changed))
  redis.call('EXPIRE', stream, 600)
  redis.call('ZREMRANGEBYSCORE', 'presence:tenant:' .. tenant, 0, now / 1000 - ROSTER_SECONDS)
end

return { epoch, now }
