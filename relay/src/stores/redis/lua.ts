/**
 * The Lua that applies a `Transaction` and keeps the books. It knows none of a room's rules.
 *
 * A room is one hash, so it can only vanish whole. Beside a transaction's fields it has `expiresAt`, `life`,
 * `seats`, and `mode:` for each seat. Keys shared by all rooms:
 *
 *   life       which run of the server this is; a room from another is frozen
 *   expiries   rooms by their expiry
 *   ledger     what each room is charged and to whom, which outlives the room's own key
 *   usage      those charges summed, in all and by payer
 *   relays     relays by the end of their lease, with a set `seats:<relay>` each
 */

/** Numbers that are fixed for a relay, and so are written into its scripts. */
export type Constants = Record<string, number | string>;

export function prelude(constants: Constants): string {
  const locals = Object.entries(constants).map(([name, value]) => `local ${name} = ${JSON.stringify(value)}`);
  return `${locals.join('\n')}
local call = redis.call
local LEDGER, USAGE, EXPIRIES, RELAYS = PREFIX .. 'ledger', PREFIX .. 'usage', PREFIX .. 'expiries', PREFIX .. 'relays'
local now, relay = tonumber(ARGV[1]), ARGV[2]

local function keyOf(id) return PREFIX .. 'room:' .. id end
local function announce(id, words, bytes) call('PUBLISH', keyOf(id), words .. '\\n' .. (bytes or '')) end
local function used(field) return tonumber(call('HGET', USAGE, field)) or 0 end
local function add(hash, field, amount)
  if amount ~= 0 and call('HINCRBY', hash, field, amount) == 0 then call('HDEL', hash, field) end
end

local function charge(id, payer, bytes, rooms)
  add(LEDGER, 'bytes:' .. id, bytes)
  add(LEDGER, 'rooms:' .. id, rooms)
  add(USAGE, 'bytes', bytes)
  add(USAGE, 'rooms', rooms)
  if payer == '' then return end
  add(USAGE, 'bytes:' .. payer, bytes)
  add(USAGE, 'rooms:' .. payer, rooms)
end

-- Gives back all that a room is charged, and says whether the room was live.
local function refund(id)
  local payer, bytes, rooms = unpack(call('HMGET', LEDGER, 'payer:' .. id, 'bytes:' .. id, 'rooms:' .. id))
  if payer then charge(id, payer, -(tonumber(bytes) or 0), -(tonumber(rooms) or 0)) end
  return rooms
end

local function expireRooms()
  for _, id in ipairs(call('ZRANGEBYSCORE', EXPIRIES, '-inf', ARGV[1], 'LIMIT', 0, 1000)) do
    call('ZREM', EXPIRIES, id)
    call('DEL', keyOf(id))
    if refund(id) then announce(id, 'closed expired') end
    call('HDEL', LEDGER, 'payer:' .. id)
  end
end

local function seatsOf(id)
  local seats = {}
  for seat in string.gmatch(call('HGET', keyOf(id), 'seats') or '', '%x+') do seats[#seats + 1] = seat end
  return seats
end

local function vacate(id, seat, connection, deliberate)
  if call('HGET', keyOf(id), 'connection:' .. seat) ~= connection then return end
  call('HDEL', keyOf(id), 'mode:' .. seat, 'connection:' .. seat, 'presence:' .. seat)
  call('HSET', keyOf(id), 'seats', (string.gsub(call('HGET', keyOf(id), 'seats'), seat .. ' ', '')))
  announce(id, 'left ' .. seat .. ' ' .. deliberate)
end
`;
}

/** Takes a room's ID, the transaction as JSON, and then the values that the JSON refers to by their position. */
export const TRANSACT = `
local id, step = ARGV[3], cjson.decode(ARGV[4])
local key, life, sit = keyOf(id), call('GET', PREFIX .. 'life'), step.sit
local function given(position) return ARGV[5 + position] end
if (step.open and not life) or (sit and not call('ZSCORE', RELAYS, relay)) then return redis.error_reply('LAPSED') end
if step.open then expireRooms() end

local expiresAt, roomLife = unpack(call('HMGET', key, 'expiresAt', 'life'))
local exists = expiresAt and tonumber(expiresAt) > now
local payer = exists and call('HGET', LEDGER, 'payer:' .. id) or (step.open and step.open.payer) or ''

local function lookUp(field)
  local scope, what = string.match(field, '^(%a+)%.(%a+)$')
  if scope == 'total' then return used(what) end
  if scope == 'payer' then return payer == '' and -math.huge or used(what .. ':' .. payer) end
  if not exists then return false end
  if field == 'exists' then return '1' end
  if field == 'frozen' then return roomLife ~= life and '1' end
  if scope == 'room' then return call('HGET', LEDGER, what .. ':' .. id) end
  if scope ~= 'seats' then return call('HGET', key, field) end
  local alike = 0
  for _, seat in ipairs(seatsOf(id)) do
    if seat ~= sit.seat and call('HGET', key, 'mode:' .. seat) == sit.mode then alike = alike + 1 end
  end
  return alike
end

local function within(bound)
  local sum = 0
  for index, field in ipairs(bound.sum) do sum = sum + (bound.weights and bound.weights[index] or 1) * (lookUp(field) or 0) end
  return sum <= bound.atMost
end

local function holds(check)
  if check.field then return (lookUp(check.field) or '') == check.is end
  return within(check) or (check['or'] and within(check['or']))
end

local function startsWith(field, prefix) return string.sub(field, 1, #prefix) == prefix end

local function clear(keep)
  refund(id)
  for _, field in ipairs(call('HKEYS', key)) do
    local kept = field == 'expiresAt' or field == 'life'
    for _, prefix in ipairs(keep) do kept = kept or startsWith(field, prefix) end
    if not kept then call('HDEL', key, field) end
  end
end

local function open(untilTime)
  local lifetime = math.max(1, math.ceil(untilTime - now))
  -- The first write is one that a server refuses when it is out of memory. After any write it would refuse none.
  call('ZADD', EXPIRIES, untilTime, id)
  if not exists then
    refund(id)
    call('DEL', key)
  end
  call('HSET', LEDGER, 'payer:' .. id, payer)
  call('HSET', key, 'expiresAt', untilTime, 'life', life)
  call('PEXPIRE', key, lifetime)
  exists, roomLife = true, life
  return lifetime
end

local function append(entry)
  local number, packet, new = call('HINCRBY', key, 'head', 1), given(entry.packet), 0
  call('HSET', key, '#' .. number, packet)
  for _, stamp in ipairs(entry.stamps) do new = new + call('HSET', key, stamp, number) end
  charge(id, payer, new * entry.stampBytes, 0)
  announce(id, 'entry ' .. number .. ' ' .. entry.connection, packet)
end

local function takeSeat(seat, mode, connection)
  local before, presence, seats = unpack(call('HMGET', key, 'connection:' .. seat, 'presence:' .. seat, 'seats'))
  call('HSET', key, 'mode:' .. seat, mode, 'connection:' .. seat, connection, 'seats', before and seats or (seats or '') .. seat .. ' ')
  call('SADD', PREFIX .. 'seats:' .. relay, id .. ' ' .. seat .. ' ' .. connection)
  announce(id, 'peer ' .. seat .. ' ' .. mode .. (before and ' ' .. before or ''), presence)
end

local failed = -1
for index, check in ipairs(step.checks or {}) do
  if not holds(check) then
    failed = index - 1
    break
  end
end

if failed < 0 and (exists or step.open) then
  local lifetime = step.open and open(step.open.expiresAt)
  if step.clear then clear(step.clear.keep) end
  for _, field in ipairs(step.remove or {}) do call('HDEL', key, field) end
  for position, field in ipairs(step.set) do call('HSET', key, field, given(position - 1)) end
  for _, added in ipairs(step.add or {}) do call('HINCRBY', key, added[1], added[2]) end
  if step.append then append(step.append) end
  if step.charge then charge(id, payer, step.charge.bytes, step.charge.rooms or 0) end
  if sit then takeSeat(sit.seat, sit.mode, sit.connection) end
  if step.announce then call('PUBLISH', key, given(step.announce)) end
  for _, shared in ipairs(lifetime and { LEDGER, USAGE, EXPIRIES } or {}) do
    if call('PTTL', shared) < lifetime + LINGER_MS then call('PEXPIRE', shared, lifetime + LINGER_MS) end
  end
end

local values, lengths, names, seats = {}, {}, {}, {}
for index, field in ipairs(step.read or {}) do values[index] = lookUp(field) end
for index, field in ipairs(step.measure or {}) do lengths[index] = exists and call('HSTRLEN', key, field) or 0 end
for _, field in ipairs(step.list and exists and call('HKEYS', key) or {}) do
  if startsWith(field, step.list) then names[#names + 1] = field end
end
for index, seat in ipairs(step.listSeats and exists and seatsOf(id) or {}) do
  seats[index] = { seat, call('HGET', key, 'mode:' .. seat), call('HGET', key, 'presence:' .. seat) or '' }
end
return { failed, values, lengths, names, seats }`;

export const RELEASE = `
local id, seat, connection, deliberate = unpack(ARGV, 3)
call('SREM', PREFIX .. 'seats:' .. relay, id .. ' ' .. seat .. ' ' .. connection)
vacate(id, seat, connection, deliberate)
return false`;
