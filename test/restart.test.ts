import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { CLI, freePort, scratchFolder } from './support/processes.ts';
import { FILES, joined, newClient, typist } from './support/rooms.ts';

async function relayProcess(port: number) {
  const env = { ...process.env, CRABRIX_HOME: scratchFolder() };
  const relay = spawn(process.execPath, [CLI, 'relay', '--port', `${port}`], {
    env,
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  onTestFinished(() => void relay.kill('SIGKILL'));
  await once(relay.stdout, 'data');
  return relay;
}

test('a room outlives its relay being killed: same link, same expiry, and its text once', async () => {
  const port = await freePort();
  const relay = await relayProcess(port);
  const ada = newClient({ relay: `http://127.0.0.1:${port}` });
  const { link, expiresAt, revision } = await ada.create({ name: 'Demo', files: FILES });
  const viewer = await joined((await ada.share('view')).link);
  const { room, type } = await typist(link);
  const operations = [{ kind: 'create', path: 'extra.rs', text: '// once\n' }] as const;
  const { planHash } = await ada.planChanges([...operations]);
  const request = { operations: [...operations], expectedRevision: revision, planHash, operationId: 'extra' };
  await ada.applyOperations(request);

  relay.kill('SIGKILL');
  await expect.poll(() => room.saveState).toBe('offline');
  await expect.poll(() => ada.warning).toMatch(/Reconnecting/);
  type('util.rs', 0, '// offline\n');
  await relayProcess(port);

  await expect.poll(() => room.saveState).toBe('saved');
  expect(await ada.applyOperations(request)).toMatchObject({ alreadyApplied: true, changed: false });
  const files = { ...FILES, 'extra.rs': '// once\n', 'util.rs': `// offline\n${FILES['util.rs']}` };
  for (const client of [ada, viewer, await joined(link)]) {
    await expect.poll(async () => (await client.snapshot()).document.files).toEqual(files);
    expect((await client.status()).expiresAt).toBe(expiresAt);
  }
  expect(await ada.endRoom()).toEqual({ ended: true });
});
