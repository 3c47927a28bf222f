import { expect, test } from 'vitest';
import { crabrix } from '../support/commands.ts';
import { FILES, startRelay, startRoom } from '../support/rooms.ts';

async function call(args, options?) {
  const { status, stdout } = await crabrix(['call', ...args], options);
  expect(stdout).toMatch(/^[^\n]+\n$/);
  return { status, ...JSON.parse(stdout) };
}

test('a script creates, reads, edits and ends a room, one process a call', async () => {
  const relay = await startRelay();
  const room = await call(['create', JSON.stringify({ name: 'Demo', files: FILES }), '--relay', relay.url]);
  const env = { CRABRIX_LINK: room.link };
  const read = await call(['crabrix_read_file', '{"path":"util.rs"}', '--link', '-'], { input: `${room.link}\n` });
  expect(read).toMatchObject({ status: 0, text: FILES['util.rs'], revision: room.revision });

  const input = JSON.stringify({ expectedRevision: read.revision, changes: [{ path: 'util.rs', text: '// new\n' }] });
  expect(await call(['apply_changes', '-'], { env, input: `\uFEFF${input}\r\n` })).toMatchObject({ changed: true });
  expect(await call(['apply_changes', '-'], { env, input })).toMatchObject({
    status: 2,
    ok: false,
    error: { code: 'REVISION_CONFLICT' },
  });

  expect(await call(['end_room'], { env })).toMatchObject({ status: 2, error: { code: 'ACCESS_DENIED' } });
  const creator = { env: { ...env, CRABRIX_CREATOR_KEY: room.creatorKey } };
  expect(await call(['connect'], creator)).toMatchObject({ canEndRoom: true });
  expect(await call(['connect', '{"link":"","creatorKey":null}'], creator)).toMatchObject({ canEndRoom: true });
  expect(await call(['end_room'], creator)).toEqual({ status: 0, ended: true });
  expect(await call(['status'], { env })).toMatchObject({ status: 2, error: { code: 'ROOM_EXPIRED' } });
});

test('a missing or cut link is a refusal in the same form as any other', async () => {
  const { link } = await startRoom();
  expect(await call(['status'])).toMatchObject({
    status: 2,
    error: { code: 'NOT_CONNECTED', action: expect.stringContaining('CRABRIX_LINK') },
  });
  expect(await call(['status', '--link', link.slice(0, -1)])).toMatchObject({
    status: 2,
    error: { code: 'INVALID_LINK' },
  });
});

test.for([
  [['stats'], /unknown tool 'stats'.*crabrix_status/],
  [['status', '{path: 1}'], /JSON object/],
  [['status', '[]'], /JSON object/],
  [['status', '-', '--link', '-'], /not both/],
] as const)('call %j is wrong usage', async ([args, complaint]) => {
  expect(await crabrix(['call', ...args])).toEqual({ status: 1, stdout: '', stderr: expect.stringMatching(complaint) });
});

test("a peer's control characters reach a script intact and a terminal escaped", async () => {
  const text = '// \x1b[2J \u009b2J \u202e \x7f\n';
  const { link } = await startRoom({ files: { 'main.rs': text } });
  const { stdout } = await crabrix(['call', 'read_file', '{"path":"main.rs"}', '--link', link]);
  expect(stdout).toMatch(/^[ -~]+\n$/);
  expect(JSON.parse(stdout).text).toBe(text);
});
