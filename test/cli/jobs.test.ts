import { expect, test } from 'vitest';
import { crabrix } from '../support/commands.ts';
import { CART, hostedRoom, main, sharedEngine } from '../support/hosts.ts';
import { CACHE } from '../support/programs.ts';
import { startRoom } from '../support/rooms.ts';

const engine = sharedEngine();

async function start(link, input, ...flags) {
  const json = JSON.stringify({ target: 'self', operation: 'run', sourceRevision: 'latest', ...input });
  const env = { CRABRIX_LINK: link, CRABRIX_HOME: CACHE };
  const { status, stdout, stderr } = await crabrix(['call', 'runtime_start', json, ...flags], { env });
  return { status, notes: stderr, result: JSON.parse(stdout) };
}

test('a start waits for its job whatever waitMs says, and prints all of its output', async () => {
  const { link } = await startRoom({ files: main('for _ in 0..40 { print!("{}", "é".repeat(1000)); }') });
  const { status, result } = await start(link, { waitMs: 1 }, '--allow-run');
  expect([status, result.outcome, result.nextCursors]).toEqual([0, 'ok', {}]);
  expect(result.stdout).toBe('é'.repeat(40_000));
});

test('nothing runs on this machine without --allow-run', async () => {
  const { status, result } = await start((await startRoom()).link, {});
  expect([status, result.error.code]).toEqual([2, 'RUNTIME_GRANT_REQUIRED']);
});

test("a start on someone's device asks them first, and a debug job is reported at its first pause", async () => {
  const { link, pat, target } = await hostedRoom(engine, CART);
  const breakpoints = [{ path: 'cart.rs', line: 7 }];
  const [{ notes, result }] = await Promise.all([
    start(link, { target, operation: 'debug', breakpoints }),
    pat.approve(),
  ]);
  expect(notes).toContain('Waiting for the person');
  expect(result).toMatchObject({ state: 'paused', location: breakpoints[0] });
  expect(result.locals).toContainEqual(expect.objectContaining({ name: 'sum', value: '7' }));
});

test('a declined request is a refusal', async () => {
  const { link, host, target } = await hostedRoom(engine);
  const started = start(link, { target });
  await expect.poll(() => host.grants.requests).toHaveLength(1);
  host.grants.deny(host.grants.requests[0].id);
  expect(await started).toMatchObject({
    status: 2,
    result: { error: { code: 'RUNTIME_GRANT_REQUIRED', message: expect.stringContaining('declined') } },
  });
});
