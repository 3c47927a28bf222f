import { prelude, RELEASE, TRANSACT } from './lua.ts';

/** With no relay left to tidy up, the keys that rooms share go by themselves this long after the last room. */
const LINGER_MS = 60_000;

/** Ends a relay's lease. The next beat of any relay frees its seats. */
const RETIRE = `local function retire(which) call('ZADD', RELAYS, 'XX', 0, which) end`;

const SWEEP = `
local time = call('TIME')
local storeNow = time[1] * 1000 + math.floor(time[2] / 1000)

local function freeLapsedSeats()
  for _, lapsed in ipairs(call('ZRANGEBYSCORE', RELAYS, '-inf', storeNow)) do
    local seats = PREFIX .. 'seats:' .. lapsed
    for _, held in ipairs(call('SPOP', seats, 5000)) do
      local id, seat, connection = string.match(held, '(%x+) (%x+) (%x+)')
      vacate(id, seat, connection, 0)
    end
    if call('EXISTS', seats) == 0 then call('ZREM', RELAYS, lapsed) end
  end
end`;

/**
 * Renews this relay's lease, or with a third argument takes a new one in place of that one, and tidies up.
 * A server that restarted or was promoted may lack writes that it acknowledged, and shows it by new IDs.
 */
const beat = `${RETIRE}${SWEEP}
-- A write that a full server accepts, after which it accepts the rest: expiry must go on when memory is short.
call('ZREM', RELAYS, '')
local life = string.match(call('INFO', 'server'), 'run_id:(%x+)')
  .. string.match(call('INFO', 'replication'), 'master_replid:(%x+)')
call('SET', PREFIX .. 'life', life)
if ARGV[3] then retire(ARGV[3])
elseif (tonumber(call('ZSCORE', RELAYS, relay)) or 0) <= storeNow then return redis.error_reply('LAPSED') end
call('ZADD', RELAYS, storeNow + LEASE_MS, relay)
freeLapsedSeats()
expireRooms()
return false`;

const leave = `${RETIRE}${SWEEP}
retire(relay)
freeLapsedSeats()
return false`;

const usage = `
expireRooms()
return { used('rooms'), used('bytes') }`;

const BODIES = { transact: TRANSACT, release: RELEASE, beat, leave, usage };

export type ScriptName = keyof typeof BODIES;

/** Every script takes the relay's time and its name first. */
export function scriptsFor(prefix: string, leaseMs: number): Record<string, string> {
  const start = prelude({ PREFIX: prefix, LEASE_MS: leaseMs, LINGER_MS });
  return Object.fromEntries(Object.entries(BODIES).map(([name, body]) => [name, start + body]));
}
