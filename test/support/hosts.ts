import { createWasmEngine } from '@crabrix/engine/node';
import type { Dial, Socket } from '@crabrix/room';
import { type Engine, type Operation, Runtime } from '@crabrix/runtime';
import type { Crabrix } from '@crabrix/sdk';
import { dial } from '@crabrix/sdk/dial';
import { afterAll, beforeAll, expect, onTestFinished, vi } from 'vitest';
import { perform } from '../engine/jobs.ts';
import { jumpingClock } from './clock.ts';
import { CACHE } from './programs.ts';
import { startRoom, typist } from './rooms.ts';

export const WAIT = { waitMs: 25_000 };

export const main = (body: string) => ({ 'main.rs': `fn main() {\n${body}\n}\n` });
export const HELLO = main('    println!("hello");');
export const ENDLESS = main(
  '    println!("started");\n    loop { std::thread::sleep(std::time::Duration::from_millis(20)); }',
);
export const CART = {
  'main.rs': 'mod cart;\n\nfn main() {\n    let total = cart::total();\n    println!("total {total}");\n}\n',
  'cart.rs': [
    '#[derive(Debug)]',
    'pub struct Cart { owner: String, prices: Vec<u32> }',
    'pub fn total() -> u32 {',
    '    let cart = Cart { owner: "Ada".into(), prices: vec![3, 4] };',
    '    let sum = cart.prices.iter().sum::<u32>();',
    '    let letters = cart.owner.len() as u32;',
    '    sum + letters',
    '}',
    '#[test] fn adds_up() { assert_eq!(total(), 10); }',
    '',
  ].join('\n'),
};

/** One wasm engine for a whole test file. Its slow first jobs are done beforehand, since a call's wait is bounded. */
export function sharedEngine() {
  const engine = createWasmEngine({ home: CACHE });
  beforeAll(async () => {
    for (const operation of ['test', 'debug'] as const) await perform(engine, CART, { operation });
  });
  afterAll(() => engine.close());
  return engine;
}

/** Keeps the engine's next job preparing until the returned function is called. */
export function holdNextJob(engine: Engine) {
  let release = () => {};
  const loading = new Promise<void>((resolve) => (release = resolve));
  const spy = vi.spyOn(engine, 'start').mockImplementation((request, listener) => {
    spy.mockRestore();
    return engine.start({ ...request, loading }, listener);
  });
  return () => release();
}

/** A participant as the page is one, whose clock can jump and whose network can go away. */
export async function device(
  link: string,
  { name = 'Pat', seatSecret = undefined as Uint8Array<ArrayBuffer> | undefined } = {},
) {
  const { clock, jump } = jumpingClock();
  let online = true;
  let cut = () => {};
  const flaky: Dial = (url, listener) => {
    const socket: Socket = online ? dial(url, listener) : { send() {}, close() {} };
    cut = () => [socket.close(), listener.closed()];
    if (!online) setImmediate(cut);
    return socket;
  };
  const environment = { dial: flaky, clock, random: () => 0 };
  const seat = await typist(link, { environment, presence: { name, kind: 'person' }, seatSecret });
  const runtime = await Runtime.open(seat.room);
  onTestFinished(() => runtime.close());
  const setOnline = async (value: boolean) => {
    online = value;
    if (!value) cut();
    await expect.poll(() => seat.room.connectionState.name).toBe(value ? 'connected' : 'reconnecting');
  };
  return { ...seat, runtime, jump, setOnline };
}

export async function hosting(link: string, engine: Engine, options?: Parameters<typeof device>[1]) {
  const person = await device(link, options);
  const host = person.runtime.hostWith(engine, { offered: true });
  const approve = async () => {
    await expect.poll(() => host.grants.requests).toHaveLength(1);
    expect(host.grants.approve(host.grants.requests[0]!.id)).toBe(true);
  };
  return { ...person, host, approve, target: person.runtime.fingerprint };
}

export async function clientAt(agent: Crabrix, target: string) {
  return (await agent.runtimeClients()).clients.find(({ fingerprint }) => fingerprint === target);
}

/** Ada's room, in which she can see Pat's host. */
export async function hostedRoom(engine: Engine, files: Record<string, string> = HELLO) {
  const room = await startRoom({ files });
  const pat = await hosting(room.link, engine);
  const { target } = pat;
  const grant = async (operations: readonly Operation[] = engine.operations, agent = room.ada) => {
    await expect.poll(() => clientAt(agent, target)).toBeDefined();
    const [answer] = await Promise.all([agent.requestRuntime(target, [...operations], WAIT), pat.approve()]);
    expect(answer.state).toBe('granted');
  };
  await expect.poll(() => clientAt(room.ada, target)).toBeDefined();
  const statusOf = (job: string) => room.ada.inspect(undefined, undefined, job, 'status', WAIT);
  return { ...room, pat, host: pat.host, target, grant, statusOf, revision: room.created.revision };
}
