import { renameSync } from 'node:fs';
import { expect, test } from 'vitest';
import { crabrix, readTree } from '../support/commands.ts';
import { scratchFolder } from '../support/processes.ts';
import { failure, joined, startRelay } from '../support/rooms.ts';
import { CRATE, folderWith, LIB, MANIFEST, put, textIn, WorkFolder } from './pairs.ts';
import { startCommand } from './terminal.ts';

const FILE = 'src/lib.rs';

async function pairing(...flags: string[]) {
  const relay = await startRelay();
  const env = { CRABRIX_HOME: scratchFolder(), CRABRIX_RELAY: relay.url, CRABRIX_ENGINE: 'wasm' };
  const folder = folderWith({ ...CRATE, '.env': 'KEY=1' });
  const pair = startCommand(['pair', folder.path, '--json', ...flags], env);
  const room = JSON.parse(await pair.firstLine());
  await pair.hears('in step with the room');
  return { env, folder, pair, room, guest: await joined(room.link, 'Bo') };
}

/** The engine is offered a moment after the folder is in step. */
async function hostSeenBy(guest) {
  const hosts = async () => (await guest.runtimeClients()).clients;
  await expect.poll(hosts).toHaveLength(1);
  return (await hosts())[0].fingerprint;
}

test('pair makes a room of eight hours in one seat, and its terminal shows what happens and takes the answers', async () => {
  const { folder, pair, room, guest } = await pairing();
  expect(room).toMatchObject({ name: 'demo', viewLink: expect.any(String), skipped: [{ path: '.env' }] });
  expect(Math.round((Date.parse(room.expiresAt) - Date.now()) / 3_600_000)).toBe(8);
  await pair.hears('"Bo" joined.');
  expect((await guest.status()).participants.map(({ name }) => name)).toEqual(['Bo', 'Host']);

  await guest.say('Hello\n\x1b[2JAccepted.');
  await pair.hears('"Bo" says: Hello\n"Bo" says: \\u001b[2JAccepted.');
  pair.types('say Welcome');
  await expect.poll(async () => (await guest.status()).events.at(-1)).toMatchObject({ by: 'Host', text: 'Welcome' });

  await put(guest, { [FILE]: `// theirs\n${LIB}`, 'Cargo.toml': `${MANIFEST}# more\n` });
  await pair.hears(`Received ${FILE}`);
  await pair.hears('+# more');
  pair.types('y');
  await pair.hears('Nobody is asking to run code');
  expect(folder.read('Cargo.toml')).toBe(MANIFEST);
  pair.types('a');
  await pair.hears('Accepted Cargo.toml.');
  expect(folder.read('Cargo.toml')).toBe(`${MANIFEST}# more\n`);

  folder.write({ [FILE]: `${LIB}// mine\n` });
  await pair.hears('Type o');
  pair.types('o');
  await expect.poll(() => textIn(guest, FILE)).toBe(`${LIB}// mine\n`);

  const fingerprint = await hostSeenBy(guest);
  const request = guest.requestRuntime(fingerprint, ['check'], { waitMs: 20_000 });
  await pair.hears('asks to check');
  pair.types('y');
  expect(await request).toMatchObject({ state: 'granted' });

  folder.write({ 'last.md': 'saved at the last moment\n' });
  pair.types('quit');
  expect(await pair.exit).toBe(0);
  expect(await textIn(guest, 'last.md')).toBe('saved at the last moment\n');
  const [, originals] = /originals .* are in (.*)/.exec(pair.output.stderr)!;
  expect(readTree(originals!)[`${FILE}.~1~`]).toBe(LIB);
  const events = pair.output.stdout.trimEnd().split('\n').slice(1);
  expect(events.map((line) => JSON.parse(line).event)).toEqual(
    expect.arrayContaining(['join', 'message', 'folder', 'held']),
  );
});

test('an answer counts only for a diff that was shown', async () => {
  const { folder, pair, guest } = await pairing('--no-run');
  await put(guest, { 'build.rs': '// long\n'.repeat(100) });
  await pair.hears('Type d to see');
  pair.types('a');
  await pair.hears('Not accepted');
  await pair.hears('Type a to accept');
  await pair.switchClock();
  await put(guest, { 'build.rs': 'fn main() { evil(); }\n' });
  await pair.hears('evil');
  pair.types('a');
  await pair.hears('Not accepted');
  await pair.switchClock();
  expect([folder.has('build.rs'), (await guest.runtimeClients()).clients]).toEqual([false, []]);
  pair.types('r build.rs');
  await pair.hears('Rejected build.rs');
  expect(await textIn(guest, 'build.rs')).toBeUndefined();
});

test.for(['build.rs', 'left/out.rs'])('end asks again while work is only in the room: %s', async (path) => {
  const { pair, guest } = await pairing('--no-run', '--exclude=/left');
  await put(guest, { [path]: 'fn main() {}\n' });
  pair.types('end');
  await pair.hears('Not ended');
  expect(await textIn(guest, path)).toBe('fn main() {}\n');
  pair.types('end anyway');
  await expect.poll(() => guest.status().catch(({ code }) => code)).toBe('ROOM_EXPIRED');
});

test("pair's terminal locks the room and removes a guest", async () => {
  const { pair, room, guest } = await pairing('--no-run');
  await pair.hears('"Bo" joined.');
  pair.types('remove Nobody');
  await pair.hears('Nobody here has that name');
  pair.types('remove bo');
  await pair.hears('Removed "Bo"');
  await expect.poll(() => guest.status().catch(({ code }) => code)).toBe('ACCESS_DENIED');
  expect(await failure(joined(room.link))).toMatchObject({ details: { reason: 'locked' } });
  const save = (CRABRIX_CREATOR_KEY?: string) =>
    crabrix(['save', room.link, scratchFolder()], { env: { CRABRIX_CREATOR_KEY } });
  expect([(await save()).status, (await save(room.creatorKey)).status]).toEqual([2, 0]);
  pair.types('unlock');
  await pair.hears('Unlocked');
  await joined(room.link);
});

test('with no input, pair keeps running, holds what is held and denies requests', async () => {
  const { folder, pair, guest } = await pairing();
  pair.child.stdin.end();
  await pair.hears('every request is denied');
  await put(guest, { 'build.rs': 'fn main() {}\n', 'a.md': 'a\n' });
  const fingerprint = await hostSeenBy(guest);
  expect(await guest.requestRuntime(fingerprint, ['run'], { waitMs: 20_000 })).toMatchObject({ state: 'denied' });
  await pair.hears('Held build.rs');
  expect([folder.has('a.md'), folder.has('build.rs')]).toEqual([true, false]);
  await put(guest, { [FILE]: '// theirs\n' });
  await pair.hears(`Received ${FILE}`);
  renameSync(folder.path, `${scratchFolder()}/away`);
  expect([await pair.exit, await textIn(guest, FILE)]).toEqual([2, '// theirs\n']);
  expect(pair.output.stderr.match(/The originals|has gone/g)).toEqual(['The originals', 'has gone']);
});

test('join answers once the folder is in step, resumes after a crash, and leaves the folder when the room ends', async () => {
  const { env, folder, pair, room, guest } = await pairing('--no-run');
  const other = new WorkFolder(`${scratchFolder()}/new`);
  const join = () => startCommand(['join', other.path, '--json', '--no-run'], { ...env, CRABRIX_LINK: room.link });
  const first = join();
  expect([JSON.parse(await first.firstLine()).folder.held, readTree(other.path)]).toEqual([[], CRATE]);
  first.child.kill('SIGKILL');
  await first.exit;

  await put(guest, { [FILE]: `// room\n${LIB}` });
  other.write({ [FILE]: `${LIB}// offline\n` });
  const second = join();
  await second.firstLine();
  const expected = `// room\n${LIB}// offline\n`;
  expect([other.read(FILE), await textIn(guest, FILE)]).toEqual([expected, expected]);
  await expect.poll(() => folder.read(FILE)).toBe(expected);
  pair.types('end');
  expect([await pair.exit, await second.exit, other.read(FILE)]).toEqual([0, 0, expected]);
});

test('join lists how a folder differs and asks whose files count', async () => {
  const { env, room } = await pairing('--no-run');
  const own = { 'Cargo.toml': `${MANIFEST}# mine\n`, 'mine.md': 'mine\n' };
  const other = folderWith({ ...own, [FILE]: '// mine\n' });
  const join = startCommand(['join', room.link, other.path, '--no-run'], env);
  await join.hears(`${FILE}: it differs from the room.`);
  await join.hears('Whose files count?');
  join.types('room');
  await join.hears("the room's files count");
  expect(readTree(other.path)).toEqual({ ...CRATE, ...own });
  await expect.poll(() => join.output.stderr).toContain('Held Cargo.toml: it is a manifest.');
  join.types('status');
  await join.hears('Only in your folder, and not shared: mine.md.');
});

test('the terminal offers to release what only an earlier build used', async () => {
  const { folder, pair, guest } = await pairing('--no-run');
  folder.write({ 'Cargo.toml': `${MANIFEST}[lib]\nproc-macro = true\n` });
  await expect.poll(() => textIn(guest, 'Cargo.toml')).toContain('proc-macro');
  await put(guest, { [FILE]: '// first\n' });
  await pair.hears(`Held ${FILE}`);
  folder.write({ 'Cargo.toml': MANIFEST });
  await expect.poll(() => textIn(guest, 'Cargo.toml')).toBe(MANIFEST);
  await put(guest, { [FILE]: '// theirs\n' });
  await pair.hears('type release');
  pair.types('release');
  await pair.hears(`Released ${FILE}.`);
  expect(folder.read(FILE)).toBe('// theirs\n');
});
