-- The frontier store's operations; frontier/store.py says what each must do.
-- frontier/redis.py puts the constants of that file, and ROW, in front of this one.
-- ARGV is the key prefix, the operation, then its arguments. 64-bit keys stay strings: Lua's numbers would round them.

local prefix, operation, cursor = ARGV[1], ARGV[2], 2
local HOSTS, DUE, LEASES, HOLDERS = prefix .. 'hosts', prefix .. 'due', prefix .. 'leases', prefix .. 'holders'
local RETRIES, LEFT, COUNTERS = prefix .. 'retries', prefix .. 'left', prefix .. 'counters'
local call = redis.call

local clock = call('TIME')
local now = clock[1] + clock[2] / 1e6

local function text()
  cursor = cursor + 1
  return ARGV[cursor]
end

local function number()
  return tonumber(text())
end

local function more()
  return cursor < #ARGV
end

-- Counters and hosts are read once, changed in memory, and written once at the end.

local stored, changes, hosts = {}, {}, {}

local function count(name, by)
  changes[name] = (changes[name] or 0) + by
end

local function counter(name)
  stored[name] = stored[name] or tonumber(call('HGET', COUNTERS, name) or 0)
  return stored[name] + (changes[name] or 0)
end

local function budget(max_pages)
  return max_pages and max_pages - counter('pages') - counter('reserved') or math.huge
end

-- `ranks` has a bit for each rank whose list may hold tasks.
local function host_named(name, rank)
  if not hosts[name] then
    local row = call('HGET', HOSTS, name)
    local host = {name = name, queued = 0, quiet_at = 0, reserved = 0, ranks = 0, token = '', state = ''}
    if row then
      local rest
      host.queued, host.due, host.quiet_at, host.reserved, host.ranks, host.token, rest = struct.unpack(ROW, row)
      host.state = row:sub(rest)
    else
      host.due = now - HEAD_START * math.max(0, ORDINARY_RANK - (rank or ORDINARY_RANK))
    end
    hosts[name] = host
  end
  return hosts[name]
end

local function save()
  for name, host in pairs(hosts) do
    local row = struct.pack(ROW, host.queued, host.due, host.quiet_at, host.reserved, host.ranks, #host.token, host.token)
    call('HSET', HOSTS, name, row .. host.state)
    if host.token == '' and host.queued > 0 then
      call('ZADD', DUE, host.due, name)
    end
  end
  for name, by in pairs(changes) do
    if by ~= 0 then
      call('HINCRBY', COUNTERS, name, by)
    end
  end
end

local function queue_of(name, rank)
  return prefix .. 'q' .. rank .. ':' .. name
end

local function push(name, task)
  local rank = task:byte()
  local host = host_named(name, rank)
  call('RPUSH', queue_of(name, rank), task)
  host.queued, host.ranks = host.queued + 1, bit.bor(host.ranks, 2 ^ rank)
  count('rank:' .. rank, 1)
end

local function push_after(name, task, seconds)
  if seconds > 0 then
    count('retrying', call('ZADD', RETRIES, now + seconds, name .. ' ' .. task))
  else
    push(name, task)
  end
end

local function reserve_head(host, want)
  local tasks = {}
  for rank = 0, RANKS - 1 do
    if #tasks < want and bit.band(host.ranks, 2 ^ rank) > 0 then
      local own = call('LRANGE', queue_of(host.name, rank), 0, want - #tasks - 1)
      if #own == 0 then
        host.ranks = host.ranks - 2 ^ rank
      end
      for _, task in ipairs(own) do
        tasks[#tasks + 1] = task
      end
    end
  end
  host.reserved = #tasks
  count('reserved', #tasks)
  return tasks
end

local function end_lease(host)
  count('reserved', -host.reserved)
  host.token, host.reserved = '', 0
  call('ZREM', LEASES, host.name)
  call('HDEL', HOLDERS, host.name)
end

-- The holder may have had a response just before its lease ended, so the host's quiet starts there.
local function abandon(name)
  local host = host_named(name)
  host.quiet_at = math.min(now, tonumber(call('ZSCORE', LEASES, name)))
  end_lease(host)
end

-- Seen keys live in sets small enough for Redis to keep as arrays of integers, at 8 bytes each. A full set never
-- changes; its keys' successors go to one of 16 children, chosen by one more digit of the path.
-- Returns the set that should take the key, or nothing if the key was seen.
local function place_for(path, key)
  for length = 3, #path do
    local bucket = prefix .. 's' .. path:sub(1, length)
    if call('SISMEMBER', bucket, key) == 1 then
      return nil
    elseif length == #path or call('SCARD', bucket) < 512 then
      return bucket
    end
  end
end

local function leave_out(name, key, task, reason, remember)
  local field = key .. ' ' .. name
  local known = call('HGET', LEFT, field)
  if known then
    local reason_ends = known:find('\n', 1, true)
    if task:byte() < known:byte(reason_ends + 1) then
      call('HSET', LEFT, field, known:sub(1, reason_ends) .. task)
    end
  else
    count('left:' .. reason, 1)
    if remember then
      call('HSET', LEFT, field, reason .. '\n' .. task)
      count('remembered', 1)
    end
  end
end

local function take_back(name, key)
  local value = counter('remembered') > 0 and call('HGET', LEFT, key .. ' ' .. name)
  if value then
    call('HDEL', LEFT, key .. ' ' .. name)
    count('left:' .. value:match('^[^\n]*'), -1)
    count('remembered', -1)
  end
  return value
end

local operations = {}

function operations.redescribe()
  local old, new, key = text(), text(), prefix .. 'crawl'
  if (call('GET', key) or '') == old then
    call('SET', key, new)
  end
  return call('GET', key) == new and 1 or 0
end

function operations.add()
  local readmit, added = text() == '1', 0
  while more() do
    local name, key, path, task, reason, after = text(), text(), text(), text(), text(), number()
    local bucket = place_for(path, key)
    if reason ~= '' then
      if bucket then
        leave_out(name, key, task, reason, counter('remembered') < MAX_REMEMBERED_LINKS)
      end
    else
      if bucket then
        count('seen', call('SADD', bucket, key))
      end
      local returned = (bucket or readmit) and take_back(name, key)
      if (bucket or returned) and task ~= '' then
        push_after(name, task, after)
        added = added + 1
      end
    end
  end
  return added
end

function operations.seen()
  return place_for(text(), text()) and 0 or 1
end

function operations.lease()
  local node, token, limit, want, ttl, max_pages = text(), text(), number(), number(), number(), number()
  for _, name in ipairs(call('ZRANGEBYSCORE', LEASES, '-inf', now, 'LIMIT', 0, 2000)) do
    abandon(name)
  end
  for _, member in ipairs(call('ZRANGEBYSCORE', RETRIES, '-inf', now, 'LIMIT', 0, 2000)) do
    local space = member:find(' ', 1, true)
    count('retrying', -call('ZREM', RETRIES, member))
    push(member:sub(1, space - 1), member:sub(space + 1))
  end
  save()
  stored, changes, hosts = {}, {}, {}
  local grants = {}
  for _, name in ipairs(call('ZRANGEBYSCORE', DUE, '-inf', now, 'LIMIT', 0, limit)) do
    if budget(max_pages) <= 0 then
      break
    end
    local host = host_named(name)
    host.token = token
    call('ZREM', DUE, name)
    call('ZADD', LEASES, now + ttl, name)
    call('HSET', HOLDERS, name, node)
    local tasks = reserve_head(host, math.min(want, budget(max_pages)))
    grants[#grants + 1] = {name, host.state, tasks, string.format('%.6f', now - host.quiet_at)}
  end
  return grants
end

function operations.settle()
  local ttl, max_pages, heads = number(), number(), {}
  while more() do
    local name, token, state, want, wait, quiet_for = text(), text(), text(), number(), number(), number()
    local was_loaded, host = hosts[name], host_named(name)
    local held = host.token == token
    for _ = 1, number() do
      local task, page, retry, retry_in = text(), number(), text(), number()
      local reason, key, later = text(), text(), text()
      if held and call('LREM', queue_of(name, task:byte()), 1, task) == 1 then
        host.queued = host.queued - 1
        count('rank:' .. task:byte(), -1)
        count('pages', page)
        if reason ~= '' then
          leave_out(name, key, later, reason, true)
        end
        if retry ~= '' then
          push_after(name, retry, retry_in)
        end
      end
    end
    local head = false
    if held then
      host.state, host.due, host.quiet_at = state, now + wait, now - quiet_for
      if want > 0 then
        count('reserved', -host.reserved)
        call('ZADD', LEASES, now + ttl, name)
        head = reserve_head(host, math.min(want, budget(max_pages)))
      else
        end_lease(host)
      end
    elseif not was_loaded then
      hosts[name] = nil
    end
    heads[#heads + 1] = head
  end
  return heads
end

function operations.evict()
  local node, holders = text(), call('HGETALL', HOLDERS)
  for index = 1, #holders, 2 do
    if node == '' or holders[index + 1] == node then
      abandon(holders[index])
    end
  end
end

function operations.book()
  local waits = {}
  while more() do
    local key, interval = prefix .. 'address:' .. text(), number()
    local turn = math.max(now, tonumber(call('GET', key) or 0))
    call('SET', key, string.format('%.6f', turn + interval), 'PX', math.ceil((turn + interval - now) * 1000) + 1000)
    waits[#waits + 1] = string.format('%.6f', turn - now)
  end
  return waits
end

function operations.counts()
  return {call('HGETALL', COUNTERS), call('ZCARD', LEASES), call('ZCOUNT', DUE, '-inf', now), call('SCARD', prefix .. 'scope')}
end

local function board()
  local notes = prefix .. 'board:' .. text()
  local expiries = notes .. ':expiries'
  for _, name in ipairs(call('ZRANGEBYSCORE', expiries, '-inf', now)) do
    call('HDEL', notes, name)
    call('ZREM', expiries, name)
  end
  return notes, expiries
end

function operations.post()
  local notes, expiries = board()
  local name, note, ttl = text(), text(), number()
  call('HSET', notes, name, note)
  if ttl then
    call('ZADD', expiries, now + ttl, name)
  else
    call('ZREM', expiries, name)
  end
end

function operations.notes()
  return call('HGETALL', (board()))
end

function operations.note()
  return call('HGET', (board()), text())
end

local result = operations[operation]()
save()
return result
