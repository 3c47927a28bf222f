import { systemClock } from '@crabrix/protocol';
import type { Crabrix } from '@crabrix/sdk';
import { dial } from '@crabrix/sdk/dial';
import { expect, onTestFinished, test } from 'vitest';
import { Dice } from '../simulation/dice.ts';
import { freePort } from '../support/processes.ts';
import { describeWith } from '../support/programs.ts';
import { FILES, failure, joined, newClient, startRelay, startRoom, typist } from '../support/rooms.ts';
import { gatedTypist } from './gate.ts';
import { rawRoom } from './raw.ts';
import { end, fromDoc, get, metric, raw, relayProcess, selfSigned, startNginx, startValkey } from './servers.ts';

const textOf = async (client: Crabrix, path: string) => (await client.read(path)).text;

async function prepend(client: Crabrix, text: string) {
  const { revision, text: old } = await client.read('util.rs');
  await client.apply({ expectedRevision: revision, changes: [{ path: 'util.rs', text: text + old }] });
}

describeWith(['valkey-server', 'nginx'], 'three relays behind round-robin nginx', (valkeyServer, nginx) => {
  async function cluster(...flags: string[]) {
    const [valkey, port] = [await startValkey(valkeyServer), await freePort()];
    const url = `http://127.0.0.1:${port}/tools/crabrix`;
    const start = (at: number) =>
      relayProcess([
        '--store',
        valkey.url,
        '--public-url',
        url,
        '--trust-proxy',
        '--metrics-port',
        '0',
        '--port',
        `${at}`,
        ...flags,
      ]);
    const relays = await Promise.all([1, 2, 3].map(() => freePort().then(start)));
    // nginx would otherwise shun a relay for ten seconds after it was killed.
    const servers = relays.map((relay, index) => [`10.0.0.1${index + 1}:2722`, `127.0.0.1:${relay.port} max_fails=0`]);
    const site = fromDoc('Behind nginx', 'nginx', { 'listen 443 ssl': `listen 127.0.0.1:${port}` })
      .replace(/upstream [^}]+}/, fromDoc('Several relays', 'nginx', Object.fromEntries(servers)))
      .replace(/ssl_.*/g, '');
    await startNginx(nginx, port, site);
    return { valkey, url, relays, start };
  }

  test('killing each relay and restarting the store loses no acknowledged edit and applies none twice', async () => {
    const { valkey, url, relays, start } = await cluster('--max-updates', '32', '--max-editors', '4');
    const ada = newClient({ relay: url });
    const { link } = await ada.create({ name: 'Race', files: { 'main.rs': 'END\n', 'typed.rs': '' } });
    const agents = [ada, await joined(link)];
    const typists = [await typist(link), await typist(link)];
    for (const { metricsUrl } of relays) expect(await metric(metricsUrl, 'crabrix_sockets')).toBeGreaterThan(0);

    const [certain, doubtful] = [[] as string[], [] as string[]];
    const progress = [0, 0, 0, 0];
    let racing = true;
    const stop = () => {
      racing = false;
    };
    onTestFinished(stop);
    const commit = async (who: number, count: number) => {
      const [agent, marker] = [agents[who]!, `<c${who}.${count}>`];
      const changes = [{ path: 'main.rs', edits: [{ oldText: 'END', newText: `${marker}\nEND` }] }];
      try {
        // One agent's commits are exact, and the other's are merged.
        await agent.apply({ expectedRevision: (await agent.status()).revision, changes, merge: who === 1 });
        certain.push(marker);
        progress[who]!++;
      } catch (error: any) {
        if (error.code === 'OUTCOME_UNKNOWN') doubtful.push(marker);
        else if (!error.retryable) throw error;
      }
    };
    const type = (who: number, count: number) => {
      const person = typists[who - 2]!;
      certain.push(`<t${who}.${count}>`);
      person.type('typed.rs', 0, certain.at(-1)!);
      if (person.room.connectionState.name === 'connected') progress[who]!++;
    };
    // In each round some of the four act at once. A commit is always among them, and sets the pace.
    const dice = new Dice(1);
    const race = (async () => {
      for (let count = 0; racing; count++) {
        const commits = dice.pick([[0], [1], [0, 1]]).map((who) => commit(who, count));
        for (const who of [2, 3]) if (dice.chance(0.5)) type(who, count);
        await Promise.all([...commits, new Promise(setImmediate)]);
      }
    })();
    const everyoneGetsOn = async () => {
      const before = [...progress];
      const advanced = () => progress.every((count, who) => count >= before[who]! + 5);
      await Promise.race([race, expect.poll(advanced).toBe(true)]);
    };

    for (const { child, port } of relays) {
      await everyoneGetsOn();
      await end(child);
      await everyoneGetsOn();
      await start(port);
    }
    for (const dump of ['none', 'older', 'the same older one again']) {
      if (dump === 'older') await valkey.command('SAVE');
      await everyoneGetsOn();
      await valkey.kill();
      await valkey.start();
      await everyoneGetsOn();
    }
    stop();
    await race;

    await expect.poll(() => typists.map(({ room }) => room.saveState)).toEqual(['saved', 'saved']);
    const newcomer = await joined((await ada.share('view')).link);
    const revisions = async () => [
      ...(await Promise.all([...agents, newcomer].map(async (client) => (await client.status()).revision))),
      ...typists.map(({ room }) => room.live.project.view().revision),
    ];
    await expect.poll(async () => new Set(await revisions()).size).toBe(1);
    const found = `${await textOf(newcomer, 'main.rs')}${await textOf(newcomer, 'typed.rs')}`.match(/<[^>]+>/g)!;
    expect(new Set(found).size).toBe(found.length);
    expect(found.filter((marker) => !doubtful.includes(marker)).sort()).toEqual(certain.sort());
    expect((await failure(joined(link))).code).toBe('PARTICIPANT_LIMIT_REACHED');
  }, 240_000);

  test("seats and budgets hold across relays, and a killed relay's seats are freed", async () => {
    const { relays } = await cluster('--max-editors', '2', '--max-rooms-per-address', '2');
    const via = (index: number) => raw(`http://127.0.0.1:${relays[index]!.port}`);
    const [room, survivor] = [rawRoom(), via(0)];
    expect([await survivor.create(room), await via(1).join(room), await via(2).join(room)]).toEqual([
      'sync',
      'sync',
      '409 seats',
    ]);
    expect([await via(1).create(rawRoom()), await via(2).create(rawRoom())]).toEqual(['sync', '429 budget']);
    await end(relays[1]!.child);
    expect(await survivor.next('left')).toMatchObject({ deliberate: false });
    expect(await via(2).join(room)).toBe('sync');
  });
});

describeWith('valkey-server', 'a relay with a store', (valkeyServer) => {
  test('while the store is away clients are reconnecting and keep their typing, however long it takes', async () => {
    const valkey = await startValkey(valkeyServer);
    const { relay, ada, link } = await startRoom({}, { store: valkey.url });
    ada.close();
    let skipped = 0;
    const clock = { ...systemClock, now: () => Date.now() + skipped };
    const { room, type } = await typist(link, { environment: { dial, clock, random: () => 0 } });
    await valkey.command('SAVE');
    await valkey.kill();
    await expect
      .poll(() => room.connectionState)
      .toMatchObject({ name: 'reconnecting', cause: { details: { reason: 'store' } } });
    expect((await get(`${relay.url}/meta/health`)).status).toBe(503);
    type('util.rs', 0, '// kept\n');
    skipped = 10 * 60_000;
    await valkey.start();
    await expect.poll(() => room.saveState).toBe('saved');
    expect(await textOf(await joined(link), 'util.rs')).toContain('// kept');
    expect((await get(`${relay.url}/meta/health`)).status).toBe(200);
  });

  test('a room that only the store holds outlives a restart of both, and can be edited again', async () => {
    const valkey = await startValkey(valkeyServer, '--appendonly', 'yes', '--appendfsync', 'always');
    const options = { store: valkey.url, port: await freePort() };
    const { relay, ada, link } = await startRoom({}, options);
    await prepend(ada, '// first\n');
    const viewLink = (await ada.share('view')).link;
    ada.close();
    await valkey.kill();
    await relay.close();
    await valkey.start();
    await startRelay(options);

    const viewer = await joined(viewLink);
    expect(await textOf(viewer, 'util.rs')).toBe(`// first\n${FILES['util.rs']}`);
    await prepend(await joined(link), '// second\n');
    await expect.poll(() => textOf(viewer, 'util.rs')).toBe(`// second\n// first\n${FILES['util.rs']}`);
  });

  test('an editor who restores a room from behind does not undo what only the store has', async () => {
    const valkey = await startValkey(valkeyServer);
    const { ada, link } = await startRoom({}, { store: valkey.url });
    let deaf = false;
    const lossy: typeof dial = (url, listener) =>
      dial(url, { ...listener, message: (data) => deaf || listener.message(data) });
    const { room, file } = await typist(link, {
      environment: { dial: lossy, clock: systemClock, random: () => 0 },
    });
    deaf = true;
    await prepend(ada, '// unheard\n');
    ada.close();
    await valkey.command('SAVE');
    await valkey.kill();
    await expect.poll(() => room.connectionState.name).toBe('reconnecting');
    deaf = false;
    await valkey.start();
    await expect.poll(() => file('util.rs').text).toContain('// unheard');
    expect(await textOf(await joined(link), 'util.rs')).toBe(`// unheard\n${FILES['util.rs']}`);
  });

  test('what a store lost comes back with an editor who was away while others wrote on', async () => {
    const valkey = await startValkey(valkeyServer);
    const { ada, link } = await startRoom({}, { store: valkey.url });
    ada.close();
    await valkey.command('SAVE');
    const { room, type, file, gate } = await gatedTypist(link);
    type('main.rs', 0, '// only here\n');
    await expect.poll(() => room.saveState).toBe('saved');
    gate(false);
    await valkey.kill();
    await valkey.start();
    const bo = newClient();
    await expect.poll(() => bo.connect(link)).toBeTruthy();
    // Under the old epoch this would take the number of the lost update.
    await prepend(bo, '// meanwhile\n');
    gate(true);
    await expect.poll(() => textOf(bo, 'main.rs')).toContain('// only here');
    await expect.poll(() => file('util.rs').text).toContain('// meanwhile');
  });

  test('the store holds no source, path, name or key', async () => {
    const valkey = await startValkey(valkeyServer);
    const relay = await startRelay({ store: valkey.url });
    const ada = newClient({ name: 'CanaryName', relay: relay.url });
    const { link } = await ada.create({
      name: 'CanaryRoom',
      files: { 'main.rs': '', 'util.rs': '', 'canary.rs': 'Canary' },
    });
    await prepend(ada, 'CanaryEdit');
    const [key] = (await valkey.command('KEYS *room*')).match(/crabrix:\S+/)!;
    const held = await valkey.command(`HGETALL ${key}`);
    expect(held).toMatch(/#1\r\n/);
    expect(held).not.toMatch(new RegExp(`canary|${link.slice(-20)}`, 'i'));
  });
});

describeWith(['valkey-server', 'openssl'], 'a store over TLS', (valkeyServer) => {
  test('is used only when its certificate is trusted', async () => {
    const [{ certFile, keyFile }, port] = [selfSigned(), await freePort()];
    const files = ['--tls-cert-file', certFile, '--tls-key-file', keyFile];
    await startValkey(valkeyServer, '--tls-port', `${port}`, '--tls-auth-clients', 'no', ...files);
    const store = `rediss://localhost:${port}`;
    expect((await failure(startRelay({ store }))).message).toContain('SELF_SIGNED');
    const { url } = await relayProcess(['--store', store], { NODE_EXTRA_CA_CERTS: certFile });
    expect(await raw(url).create(rawRoom())).toBe('sync');
  });
});
