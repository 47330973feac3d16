-- A write-once map that stays compact at any size. ARGV is a prefix, an operation and its arguments.
--
-- Redis packs a small hash into one allocation, at about 4 bytes an entry against 60 in a large one. So each shelf is
-- a linear hash table of small hashes: as it grows, one bucket after another is split in two, and a key's bucket
-- follows from the shelf's count alone.
--
--   PREFIXshelves        shelf -> number of entries
--   PREFIXshelf:bucket   key -> value, or '' for a value too long for a small hash
--   PREFIXshelf:long     key -> long value

-- A bucket about to be split holds twice this, which leaves a margin under the 128 entries that Redis packs.
local MEAN_ENTRIES = 40
local LONGEST_PACKED = 64
local FORGET_BUCKETS = 100

local call, unpack_bytes, sub = redis.call, struct.unpack, string.sub
local prefix, operation = ARGV[1], ARGV[2]
local counts = prefix .. 'shelves'
local shelves = {}

local function buckets_for(count)
  return math.floor(count / MEAN_ENTRIES) + 1
end

local function open(number)
  local count = tonumber(call('HGET', counts, number)) or 0
  local shelf = { name = prefix .. number .. ':', count = count, buckets = buckets_for(count), span = 1 }
  while shelf.span < shelf.buckets do
    shelf.span = shelf.span * 2
  end
  shelves[number] = shelf
  return shelf
end

local function locate(key)
  local number, hash = unpack_bytes('>I4I4', key)
  local shelf = shelves[number] or open(number)
  local bucket = hash % shelf.span
  if bucket >= shelf.buckets then
    bucket = bucket - shelf.span / 2
  end
  return string.format('%s%d', shelf.name, bucket), sub(key, 5), shelf
end

local function split(shelf)
  local new = shelf.buckets
  if new == shelf.span then
    shelf.span = shelf.span * 2
  end
  shelf.buckets = new + 1
  local old = string.format('%s%d', shelf.name, new - shelf.span / 2)
  local entries, stay, move = call('HGETALL', old), {}, {}
  for i = 1, #entries, 2 do
    local side = unpack_bytes('>I4', entries[i]) % shelf.span == new and move or stay
    side[#side + 1] = entries[i]
    side[#side + 1] = entries[i + 1]
  end
  -- Writing the bucket afresh packs it again, should it ever have outgrown that.
  call('DEL', old)
  for name, side in pairs({ [old] = stay, [string.format('%s%d', shelf.name, new)] = move }) do
    for i = 1, #side, 1000 do
      call('HSET', name, unpack(side, i, math.min(i + 999, #side)))
    end
  end
end

-- Returns the position and the value of each key that exists.
local function read()
  local found = {}
  for i = 3, #ARGV do
    local bucket, field, shelf = locate(ARGV[i])
    local value = shelf.count > 0 and call('HGET', bucket, field)
    if value then
      found[#found + 1] = i - 3
      found[#found + 1] = value ~= '' and value or call('HGET', shelf.name .. 'long', field)
    end
  end
  return found
end

-- Takes a count, that many keys which must be absent, and then keys and values.
local function write()
  local first = 4 + tonumber(ARGV[3])
  for i = 4, first - 1 do
    local bucket, field, shelf = locate(ARGV[i])
    if shelf.count > 0 and call('HEXISTS', bucket, field) == 1 then
      return 0
    end
  end
  -- Conflicts are rare, so it is cheaper to undo than to look first.
  local long = {}
  for i = first, #ARGV, 2 do
    local bucket, field, shelf = locate(ARGV[i])
    local value = ARGV[i + 1]
    if #value > LONGEST_PACKED then
      long[#long + 1] = { shelf.name .. 'long', field, value }
      value = ''
    end
    if call('HSETNX', bucket, field, value) == 0 then
      for done = first, i - 2, 2 do
        bucket, field = locate(ARGV[done])
        call('HDEL', bucket, field)
      end
      return 0
    end
    shelf.count = shelf.count + 1
  end
  for _, entry in ipairs(long) do
    call('HSET', unpack(entry))
  end
  for number, shelf in pairs(shelves) do
    if shelf.count > 0 then
      while shelf.buckets < buckets_for(shelf.count) do
        split(shelf)
      end
      call('HSET', counts, number, string.format('%d', shelf.count))
    end
  end
  return 1
end

-- Shrinks old shelves from their last bucket down. The long values go last, so that no marker outlives its value.
local function forget()
  for _, name in ipairs(call('HKEYS', counts)) do
    local number = tonumber(name)
    if number > 0 and number < tonumber(ARGV[3]) then
      local shelf = open(number)
      local left = math.max(shelf.buckets - FORGET_BUCKETS, 0)
      for bucket = left, shelf.buckets - 1 do
        call('UNLINK', string.format('%s%d', shelf.name, bucket))
      end
      if left > 0 then
        call('HSET', counts, number, string.format('%d', left * MEAN_ENTRIES - 1))
      else
        call('UNLINK', shelf.name .. 'long')
        call('HDEL', counts, number)
      end
      return
    end
  end
end

return ({ read = read, write = write, forget = forget })[operation]()
