/**
 * The Lua that keeps rooms. It follows `MemoryStore` step for step, and one suite holds both to the same behaviour.
 *
 * A room is one hash, so it can only vanish whole. Beside its plain fields it has `#<number>` for each update, and
 * `mode:`, `connection:` and `presence:` for each seat. Keys shared by all rooms:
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

-- Gives back all that a room is charged but for 'kept' bytes, and says whether the room was live.
local function refund(id, kept)
  local payer, bytes, rooms = unpack(call('HMGET', LEDGER, 'payer:' .. id, 'bytes:' .. id, 'rooms:' .. id))
  if payer then charge(id, payer, kept - (tonumber(bytes) or 0), -(tonumber(rooms) or 0)) end
  return rooms
end

local function expireRooms()
  for _, id in ipairs(call('ZRANGEBYSCORE', EXPIRIES, '-inf', ARGV[1], 'LIMIT', 0, 1000)) do
    call('ZREM', EXPIRIES, id)
    call('DEL', keyOf(id))
    if refund(id, 0) then announce(id, 'closed expired') end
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

/** Scripts about one room take its ID as their third argument. */
const ROOM = `
local id = ARGV[3]
local key = keyOf(id)

-- The room, or why there is none. With a seat and a connection, only while that connection holds the seat.
local function open(seat, connection)
  local f = call('HMGET', key, 'expiresAt', 'ended', 'life', 'epoch', 'payer', 'base', 'head', 'lastCommit',
    'snapshotBytes', 'updateBytes', 'connection:' .. (seat or ''))
  if not f[1] or tonumber(f[1]) <= now then return nil, 'unknown' end
  if f[2] then return nil, 'ended' end
  if seat and f[11] ~= connection then return nil, 'displaced' end
  return { frozen = f[3] ~= call('GET', PREFIX .. 'life'), epoch = f[4], payer = f[5], base = tonumber(f[6]),
    head = tonumber(f[7]), lastCommit = tonumber(f[8]), snapshotBytes = tonumber(f[9]), updateBytes = tonumber(f[10]) }
end

local function promised() return used('bytes') + used('rooms') * RESERVE end
local function overBudget(payer, bytes) return payer ~= '' and used('bytes:' .. payer) + bytes > MAX_BYTES_PER_ADDRESS end

local function mayGrow(room, bytes)
  local size = room.snapshotBytes + room.updateBytes + bytes
  if size > MAX_ROOM_BYTES or overBudget(room.payer, bytes) then return false end
  return size <= RESERVE or promised() + bytes <= ROOMS_CAPACITY
end
`;

const create = `
local header, expiresAt, epoch, snapshot, payer = unpack(ARGV, 4)
local lifetime = math.max(1, math.ceil(tonumber(expiresAt) - now))
local life = call('GET', PREFIX .. 'life')
if not life then return redis.error_reply('LAPSED') end
expireRooms()
local room, lapsed = open()
if lapsed == 'ended' or (room and not room.frozen) then return false end

local packets, updateBytes = {}, 0
if room then
  -- The editor may lack the last of these. Updates are signed without their numbers, and harmless twice.
  for number = room.base + 1, room.head do packets[#packets + 1] = call('HGET', key, '#' .. number) end
  payer, updateBytes = room.payer, room.updateBytes
end
refund(id, 0)
local bytes = RECORD_BYTES + #snapshot + updateBytes
if not room then
  if payer ~= '' and used('rooms:' .. payer) >= MAX_ROOMS_PER_ADDRESS or overBudget(payer, bytes) then return 'budget' end
  if promised() + bytes + RESERVE > ADMISSION_CAPACITY then return 'capacity' end
end

-- The first write is one that a server refuses when it is out of memory. After any write it would refuse none.
call('HSET', LEDGER, 'payer:' .. id, payer)
call('DEL', key)
call('HSET', key, 'header', header, 'expiresAt', expiresAt, 'life', life, 'epoch', epoch, 'payer', payer, 'base', 0,
  'head', #packets, 'lastCommit', #packets, 'snapshot', snapshot, 'snapshotBytes', #snapshot, 'updateBytes', updateBytes)
for number, packet in ipairs(packets) do call('HSET', key, '#' .. number, packet) end
call('PEXPIRE', key, lifetime)
call('ZADD', EXPIRIES, expiresAt, id)
charge(id, payer, bytes, 1)
for _, shared in ipairs({ LEDGER, USAGE, EXPIRIES }) do
  if call('PTTL', shared) < lifetime + LINGER_MS then call('PEXPIRE', shared, lifetime + LINGER_MS) end
end
-- Whoever still watches knows the room under another epoch.
announce(id, 'closed store')
return false`;

const header = `
local room, lapsed = open()
return lapsed or { call('HGET', key, 'header') }`;

const end = `
if not open() then return false end
local expiresAt, lifetime = call('HGET', key, 'expiresAt'), call('PTTL', key)
call('DEL', key)
call('HSET', key, 'expiresAt', expiresAt, 'ended', 1)
call('PEXPIRE', key, lifetime)
refund(id, RECORD_BYTES)
announce(id, 'closed ended')
return false`;

const claim = `
local seat, connection, mode = unpack(ARGV, 4)
if not call('ZSCORE', RELAYS, relay) then return redis.error_reply('LAPSED') end
local room, lapsed = open()
if lapsed then return lapsed end
local peers, alike = {}, 0
for _, other in ipairs(seatsOf(id)) do
  if other ~= seat then
    local peer = call('HMGET', key, 'mode:' .. other, 'presence:' .. other)
    peers[#peers + 1] = { other, peer[1], peer[2] or '' }
    if peer[1] == mode then alike = alike + 1 end
  end
end
if alike >= (mode == 'edit' and MAX_EDITORS or MAX_VIEWERS) then return 'seats' end
local before, presence, seats = unpack(call('HMGET', key, 'connection:' .. seat, 'presence:' .. seat, 'seats'))
call('HSET', key, 'mode:' .. seat, mode, 'connection:' .. seat, connection, 'seats', before and seats or (seats or '') .. seat .. ' ')
call('SADD', PREFIX .. 'seats:' .. relay, id .. ' ' .. seat .. ' ' .. connection)
announce(id, 'peer ' .. seat .. ' ' .. mode .. (before and ' ' .. before or ''), presence)
return peers`;

const release = `
local seat, connection, deliberate = unpack(ARGV, 4)
call('SREM', PREFIX .. 'seats:' .. relay, id .. ' ' .. seat .. ' ' .. connection)
vacate(id, seat, connection, deliberate)
return false`;

const setPresence = `
local seat, connection, mode, presence = unpack(ARGV, 4)
if not open(seat, connection) then return false end
call('HSET', key, 'presence:' .. seat, presence)
announce(id, 'peer ' .. seat .. ' ' .. mode, presence)
return false`;

const editors = `
local editors = {}
for _, seat in ipairs(seatsOf(id)) do
  if call('HGET', key, 'mode:' .. seat) == 'edit' then editors[#editors + 1] = seat end
end
return { editors, call('HGET', key, 'snapshotBy') }`;

const read = `
local epoch, number, mode = ARGV[4], tonumber(ARGV[5]), ARGV[6]
local room, lapsed = open()
if lapsed then return lapsed end
local holdsSnapshot = epoch == room.epoch and number >= room.base
-- This editor may have seen updates that the store lost, and has all that is needed to restore the room.
if room.frozen and holdsSnapshot and mode == 'edit' then return 'unknown' end
local resumes = holdsSnapshot and number <= room.head
local base, packets = resumes and number or room.base, {}
for each = base + 1, room.head do packets[#packets + 1] = call('HGET', key, '#' .. each) end
return { room.epoch, base, resumes and '' or call('HGET', key, 'snapshot'), packets }`;

const append = `
local seat, connection, condition, since, packet = unpack(ARGV, 4)
local room, lapsed = open(seat, connection)
if lapsed or room.frozen then return { lapsed or 'unknown', 0 } end
since = tonumber(since)
if (condition == 'exact' and room.head > since) or (condition == 'merge' and room.lastCommit > since) then
  return { 'conflict', room.head }
end
if room.head - room.base >= MAX_UPDATES or not mayGrow(room, #packet) then return { 'full', room.head } end
local number, updateBytes = room.head + 1, room.updateBytes + #packet
call('HSET', key, '#' .. number, packet, 'head', number, 'updateBytes', updateBytes,
  'lastCommit', condition == 'always' and room.lastCommit or number)
charge(id, room.payer, #packet, 0)
announce(id, 'entry ' .. number .. ' ' .. connection, packet)
return { false, number - room.base, updateBytes, room.snapshotBytes }`;

const compact = `
local seat, connection, number, snapshot = unpack(ARGV, 4)
local room = open(seat, connection)
number = tonumber(number)
if not room or number < room.base or number > room.head then return false end
local dropped = 0
for each = room.base + 1, number do dropped = dropped + call('HSTRLEN', key, '#' .. each) end
local growth = #snapshot - room.snapshotBytes - dropped
if growth > 0 and not mayGrow(room, growth) then return false end
for each = room.base + 1, number do call('HDEL', key, '#' .. each) end
call('HSET', key, 'snapshot', snapshot, 'snapshotBytes', #snapshot, 'snapshotBy', seat, 'base', number,
  'updateBytes', room.updateBytes - dropped)
charge(id, room.payer, growth, 0)
return false`;

const direct = `
announce(id, 'direct ' .. ARGV[4], ARGV[5])
return false`;

const bodies = { create, header, end, claim, release, setPresence, editors, read, append, compact, direct };

export const ROOM_SCRIPTS = Object.fromEntries(
  Object.entries(bodies).map(([name, body]) => [name, ROOM + body]),
) as typeof bodies;
