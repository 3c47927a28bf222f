import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseLink } from '@crabrix/protocol';
import { environment } from '@crabrix/sdk/environment';
import { expect, onTestFinished, test, vi } from 'vitest';
import { rawRoom } from '../hosting/raw.ts';
import { get, raw } from '../hosting/servers.ts';
import { newUser } from '../package/installation.ts';
import { useChromium } from '../support/browser.ts';
import { crabrix, writeTree } from '../support/commands.ts';
import { mcpClient, scratchFolder } from '../support/processes.ts';
import { describeWith } from '../support/programs.ts';
import { FILES, newClient } from '../support/rooms.ts';
import { cloudflaredStandIn, isRunning } from './stand-in.ts';

const addressOf = (link: string) => parseLink(link).relay;
const edit = (text: string, expectedRevision: string) => ({
  expectedRevision,
  merge: true,
  changes: [{ path: 'util.rs', text }],
});

/** For a tunnel that is meant to run out of time: a busy machine needs longer to see why. */
function growingPatience() {
  let attempt = 0;
  return () => ({ CRABRIX_TUNNEL_SECONDS: String(2 ** attempt++) });
}

/** A user with the stand-in for cloudflared. `away` is the environment of someone on another machine. */
async function host(variables: Record<string, string> = {}) {
  const cloudflared = cloudflaredStandIn();
  const env = { ...cloudflared.env, ...(await newUser()), ...variables };
  const cwd = writeTree(scratchFolder(), FILES);
  const away = { NODE_EXTRA_CA_CERTS: env.NODE_EXTRA_CA_CERTS, CRABRIX_HOME: scratchFolder() };
  const run = (...args: string[]) => crabrix(args, { cwd, env });
  const json = async (...args: string[]) => {
    const { stdout, stderr } = await run(...args, '--json');
    expect(stdout, stderr).not.toBe('');
    return { ...JSON.parse(stdout), stderr };
  };
  const visit = async (link: string) =>
    JSON.parse((await crabrix(['call', 'snapshot'], { env: { ...away, CRABRIX_LINK: link } })).stdout);
  return { cloudflared, env, cwd, away, run, json, visit };
}

describeWith('openssl', 'a public link, through a stand-in for cloudflared', () => {
  test('works from elsewhere, and visitors reach only the rooms that were made public', async () => {
    const { cloudflared, env, away, run, json, visit } = await host();
    const { ca } = cloudflared;
    const hidden = await json('share', '--name', 'my room');
    expect(hidden.reachNote).toContain("run: crabrix share --public --name 'my room' --json");
    expect(cloudflared.pids()).toEqual([]);

    const shared = await json('share', '--public');
    const address = addressOf(shared.link);
    expect([shared.reach, address]).toEqual(['network', expect.stringMatching(/^https:\/\/127\.0\.0\.1:\d+$/)]);
    expect(shared.stderr).toContain('operator serves the page');
    expect(cloudflared.wasAskedEarly()).toBe(false);
    expect((await visit(shared.viewLink)).document.files).toEqual(FILES);
    expect((await get(shared.link, { ca })).body).toContain('<script');

    const later = await json('share');
    expect(later.reach).toBe('this-machine');
    for (const { link } of [hidden, later]) {
      expect((await visit(link.replace(addressOf(link), address))).error.code).toBe('ROOM_NOT_FOUND');
    }
    expect(await raw(address, { ca }).create(rawRoom())).toBe('403 join-only');
    expect(await raw(address, { ca, origin: 'https://other.example' }).outcome('greeting')).toBe('403 origin');
    const { controlPort } = JSON.parse(readFileSync(join(env.CRABRIX_HOME, `relays/${env.CRABRIX_PORT}.json`), 'utf8'));
    const forwardedTo = readFileSync(`/proc/${cloudflared.pids()[0]}/cmdline`, 'utf8').match(/:(\d+)\0$/)![1];
    expect([env.CRABRIX_PORT, String(controlPort)]).not.toContain(forwardedTo);
    expect((await crabrix(['doctor', '--link', shared.link, '--json'], { env: away })).stdout).toContain('"ok":true');

    const second = await json('share', '--public');
    expect([addressOf(second.link), second.stderr]).toEqual([address, '']);
    expect((await run('relay', 'status')).stdout).toContain(`Tunnel: ${address} leads to 2 rooms, through cloudflared`);
    expect((await json('doctor')).checks).toContainEqual(expect.objectContaining({ name: 'tunnel', state: 'ok' }));

    const end = ({ link, creatorKey }: typeof shared) =>
      crabrix(['call', 'end_room'], { env: { ...env, CRABRIX_LINK: link, CRABRIX_CREATOR_KEY: creatorKey } });
    await end(shared);
    expect((await visit(second.link)).document.files).toEqual(FILES);
    await end(second);
    await expect.poll(() => cloudflared.pids().map(isRunning)).toEqual([false]);
    expect(await json('relay', 'status')).toMatchObject({ rooms: 2, tunnels: [] });
  });

  test('counts visitors by their own address, whatever they claim', async () => {
    const { cloudflared, json } = await host({ CRABRIX_MAX_SOCKETS_PER_ADDRESS: '3' });
    const address = addressOf((await json('share', '--public')).link);
    const knock = (localAddress: string, from: string) =>
      raw(address, { ca: cloudflared.ca, localAddress, from }).outcome('greeting');
    for (const n of [1, 2, 3]) expect(await knock('127.0.0.2', `192.0.2.${n}`)).toBe('greeting');
    expect(await knock('127.0.0.2', '192.0.2.4')).toBe('429 sockets');
    expect(await knock('127.0.0.3', '192.0.2.4')).toBe('greeting');
  });

  test('a tunnel that dies comes back, this machine works on meanwhile, and a visitor follows the new link', async () => {
    const { cloudflared, env, away, run } = await host();
    const [ada, bo] = await Promise.all([mcpClient(['--public'], { env }), mcpClient([], { env: away })]);
    const created = await ada.call('create', { name: 'Demo', files: FILES });
    expect(created.notice).toContain('operator serves the page');
    const seat = (status: any) => status.participants.find(({ self }: any) => self).id;
    const before = seat(await bo.call('connect', { link: created.link }));

    cloudflared.set('offline');
    cloudflared.kill();
    await expect.poll(async () => (await run('relay', 'status')).stdout).toMatch(/is down.*no such host\nNext: /);
    expect((await ada.call('handoff')).reachNote).toContain('The tunnel is down');
    expect((await ada.call('apply_changes', edit('// meanwhile\n', created.revision))).changed).toBe(true);

    cloudflared.set('offline', false);
    await expect.poll(async () => JSON.stringify(await ada.reply('status'))).toContain('address has changed');
    const { link } = await ada.call('handoff');
    expect(link).not.toBe(created.link);
    expect(JSON.stringify(await ada.reply('status'))).not.toContain('address has changed');
    const asked = await crabrix(['call', 'handoff'], { env: { ...env, CRABRIX_LINK: created.link } });
    expect(JSON.parse(asked.stdout).link).toBe(link);
    expect(seat(await bo.call('connect', { link }))).toBe(before);
    expect((await bo.call('read_file', { path: 'util.rs' })).text).toBe('// meanwhile\n');
  });

  test('when the relay is killed, a client here brings it back with the room and its tunnel', async () => {
    const { cloudflared, env, json, visit } = await host();
    const ada = await mcpClient(['--public'], { env });
    const { link } = await ada.call('create', { name: 'Demo', files: FILES });
    process.kill((await json('relay', 'status')).pid, 'SIGKILL');
    await expect.poll(async () => (await ada.call('handoff')).link ?? link).not.toBe(link);
    expect((await visit((await ada.call('handoff')).link)).document.files).toEqual(FILES);
    await expect.poll(() => cloudflared.pids().map(isRunning)).toEqual([false, true]);
  });

  test('after a restart, a new link is handed out only once its room is back', async () => {
    const { env, json, visit } = await host();
    const ada = await mcpClient(['--public'], { env });
    const first = await ada.call('create', { name: 'Demo', files: FILES });
    for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
    onTestFinished(() => void vi.unstubAllEnvs());
    const bo = newClient({ public: true });
    const { link } = await bo.create({ name: 'Late', files: FILES });
    const offline = vi.spyOn(environment, 'dial').mockImplementation((_, listener) => {
      setImmediate(() => listener.closed());
      return { send() {}, close() {} };
    });
    onTestFinished(() => offline.mockRestore());

    process.kill((await json('relay', 'status')).pid, 'SIGKILL');
    await expect.poll(async () => (await ada.call('handoff')).link).not.toBe(first.link);
    expect((await json('relay', 'status')).tunnels).toMatchObject([{ up: true, rooms: 1 }]);
    expect(await bo.share()).toMatchObject({ link, reachNote: expect.stringContaining('The tunnel is down') });
    offline.mockRestore();
    await expect.poll(async () => (await bo.share()).link).not.toBe(link);
    expect((await visit((await bo.share()).link)).document.files).toEqual(FILES);
  });

  test.each(['stopped', 'killed'])(
    'the tunnel does not outlive a relay that is %s with a visitor in it',
    async (how) => {
      const { cloudflared, run, json } = await host();
      const { link } = await json(
        'share',
        '--tunnel',
        'cloudflared tunnel --config /dev/null --no-autoupdate --url http://127.0.0.1:{port} | cat',
      );
      const { pid } = await json('relay', 'status');
      expect(await raw(addressOf(link), { ca: cloudflared.ca }).outcome('greeting')).toBe('greeting');
      if (how === 'killed') process.kill(pid, 'SIGKILL');
      else expect((await run('relay', 'stop')).stdout).toContain('Stopped the relay');
      await expect.poll(() => [pid, ...cloudflared.pids()].map(isRunning)).toEqual([false, false]);
    },
  );

  test('a tunnel that is missing, silent, failing or without WebSockets says so, and leaves nothing behind', async () => {
    const { cloudflared, env, json } = await host();
    const cwd = writeTree(scratchFolder(), FILES);
    const complaint = async (args: string[], variables = {}) => {
      const { status, stdout, stderr } = await crabrix(['share', ...args], { cwd, env: { ...env, ...variables } });
      expect([status, stdout]).toEqual([2, '']);
      return stderr;
    };
    expect(await complaint(['--public'], { PATH: scratchFolder() })).toMatch(/needs cloudflared.*\nNext: Install it/);
    expect(await complaint(['--tunnel', 'echo "no \x1b[31mport {port}" >&2; exit 3'])).toMatch(
      /ended with status 3\. Its last words: no port \d+\nNext: Try the command/,
    );
    expect(await complaint(['--tunnel', 'sleep 60'], { CRABRIX_TUNNEL_SECONDS: '0.2' })).toMatch(
      /printed no https address.*It printed nothing\.\nNext: Put \{port\}/,
    );
    cloudflared.set('no-websockets');
    const patience = growingPatience();
    await expect.poll(() => complaint(['--public'], patience())).toContain('HTTP 400 in place of a WebSocket');
    await expect.poll(() => cloudflared.pids().some(isRunning)).toBe(false);
    expect(await json('relay', 'status')).toMatchObject({ rooms: 0, tunnels: [] });
  });

  test("an address that leads to someone else's relay is not taken for this one's", async () => {
    const other = await host();
    const address = addressOf((await other.json('share', '--public')).link);
    const { env, cwd } = await host({ NODE_EXTRA_CA_CERTS: other.env.NODE_EXTRA_CA_CERTS });
    const patience = growingPatience();
    const attempt = () =>
      crabrix(['share', '--tunnel', `echo ${address}; sleep 60`], { cwd, env: { ...env, ...patience() } });
    await expect
      .poll(attempt)
      .toMatchObject({ stdout: '', stderr: expect.stringContaining('leads to something else') });
  });

  test('`relay --public` stays open without rooms, and publishes only those of clients that name it', async () => {
    const { cloudflared, run, json, visit } = await host();
    const address = (await run('relay', '-d', '--public')).stdout.trim();
    expect(await raw(address, { ca: cloudflared.ca }).create(rawRoom())).toBe('403 join-only');
    expect((await json('share')).reach).toBe('this-machine');
    for (const args of [['--relay', address], ['--public']]) {
      const { link } = await json('share', ...args);
      expect([addressOf(link), (await visit(link)).document.files]).toEqual([address, FILES]);
    }
    expect(cloudflared.pids()).toHaveLength(1);
  });

  test('after `relay --public` has restarted, a visitor restores the room that they were in', async () => {
    const { away, run, json, visit } = await host();
    const address = (await run('relay', '-d', '--public')).stdout.trim();
    const { link } = await json('share', '--public');
    const bo = await mcpClient([], { env: away });
    await bo.call('connect', { link });
    await run('relay', 'stop');
    const next = link.replace(address, (await run('relay', '-d', '--public')).stdout.trim());
    expect((await visit(next)).error.code).toBe('ROOM_NOT_FOUND');
    expect((await bo.call('connect', { link: next })).connected).toBe(true);
    expect((await visit(next)).document.files).toEqual(FILES);
  });

  test('a model cannot ask for a tunnel', async () => {
    const { cloudflared, env } = await host({ CRABRIX_TUNNEL: 'cloudflared' });
    const { call, client } = await mcpClient([], { env });
    expect(JSON.stringify((await client.listTools()).tools.map(({ inputSchema }) => inputSchema))).not.toMatch(
      /"(public|tunnel)"/,
    );
    await call('create', { name: 'Demo', public: true, tunnel: 'cloudflared' });
    expect((await call('create', { name: 'Demo' })).reach).toBe('this-machine');
    expect(cloudflared.pids()).toEqual([]);
  });
});

describeWith(['openssl', 'chromium'], "a tunnel's visitor", (_, chromium) => {
  const open = useChromium(chromium);

  test('is never asked for a create token, and the page offers no new room', async () => {
    const { cwd, env, away, run, json } = await host();
    const address = (await run('relay', '-d', '--public')).stdout.trim();
    const { link, creatorKey } = await json('share', '--public');
    const { stderr } = await crabrix(['share', '--relay', address], { cwd, env: away });
    expect(stderr).toContain('Visitors can join its rooms, but cannot create any.');
    expect(stderr).not.toMatch(/token/i);

    const { page, button } = await open(link, { ignoreHTTPSErrors: true });
    await button('Room menu').click();
    await page.getByRole('menu').getByText('Download').waitFor();
    expect(await page.getByText('Copy to a new room').count()).toBe(0);
    await page.keyboard.press('Escape');
    await crabrix(['call', 'end_room'], { env: { ...env, CRABRIX_LINK: link, CRABRIX_CREATOR_KEY: creatorKey } });
    await page.getByRole('status').getByText('The creator ended the room.').waitFor();
    expect(await page.getByText('Copy to a new room').count()).toBe(0);

    await page.goto(address);
    await page.getByRole('heading', { name: 'Rooms cannot be started here' }).waitFor();
  });

  test('can create a room with the token of a relay that has one', async () => {
    const secret = 'x'.repeat(64);
    const { cloudflared, run } = await host({ CRABRIX_CREATE_TOKEN: secret });
    const address = (await run('relay', '-d', '--public')).stdout.trim();
    const create = (token: string) => raw(address, { ca: cloudflared.ca }).create(rawRoom(), 100, token);
    expect([await create(''), await create(secret)]).toEqual(['403 create-token', 'sync']);
  });
});
