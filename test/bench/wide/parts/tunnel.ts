// `--public`, with the tests' stand-in for cloudflared: TLS and a proxy on loopback, which takes 150 ms to connect.
import assert from 'node:assert/strict';
import { parseLink } from '@crabrix/protocol';
import { succeed } from '../../../support/commands.ts';
import { freePort } from '../../../support/ports.ts';
import { cloudflaredStandIn } from '../../../tunnel/stand-in.ts';
import { timed } from '../../figures.ts';
import { serve } from '../command.ts';
import { type Answer, answer, type Interface, PUBLIC } from '../driver.ts';
import { libraryWith, mcpWith } from '../interfaces.ts';
import { CLI, newFolder } from '../places.ts';
import { editing } from '../rows/editing.ts';
import { reading } from '../rows/reading.ts';
import { type Rows, Steps } from '../steps.ts';

export async function measureTunnel(rows: Rows): Promise<void> {
  const { peer } = rows;
  const standIn = cloudflaredStandIn(newFolder());
  const env = { ...standIn.env, CRABRIX_HOME: newFolder(), CRABRIX_PORT: String(await freePort()), CRABRIX_RELAY: '' };
  const crabrix = (...args: string[]): Promise<string> => succeed(process.execPath, [CLI, ...args], { env });
  const folder = peer.checkout();

  /** This process does not trust the stand-in's certificate, so its peer comes in on loopback. */
  async function published({ ms, result: { link, reach } }: Answer): Promise<number> {
    assert.equal(reach, 'network');
    await peer.inspect(link, link.replace(parseLink(link).relay, `http://127.0.0.1:${env.CRABRIX_PORT}`));
    return ms;
  }
  const share = (): Promise<number> =>
    answer(async () => JSON.parse(await crabrix('share', folder, PUBLIC, '--json'))).then(published);
  async function pair(): Promise<number> {
    const { ms, result: running } = await answer(() => serve(['pair', folder, PUBLIC, '--json'], env));
    return published({ ms, result: JSON.parse(running.first) }).finally(running.close);
  }
  async function create(subject: Interface): Promise<number> {
    const driver = await subject.start(PUBLIC);
    return driver.call('create', peer.project).then(published).finally(driver.close);
  }
  async function relay(): Promise<number> {
    const { ms, result: running } = await answer(() => serve(['relay', '--port=0', PUBLIC], env));
    await running.close();
    assert.match(running.first, /https:/);
    return ms;
  }

  await rows.row('relay --public', relay, 1);
  const guest = new Steps(libraryWith({ ...standIn.env, CRABRIX_HOME: newFolder() }), rows);
  try {
    await rows.always('share --public, starting the relay and the tunnel*', share, 1);
    await rows.row('share --public, with both running*', share, 1);
    await rows.row('pair --public*', pair, 1);
    await rows.row('mcp --public, create*', () => create(mcpWith(env)), 1);
    await rows.row('the library with `public`, create*', () => create(libraryWith(env)), 1);
    await rows.row('relay status', () => timed(async () => assert.match(await crabrix('relay', 'status'), /Tunnel/)));
    // From here on, the rows are those of a program that comes in through the tunnel.
    guest.driver = await guest.subject.start(peer.relay);
    const connect = (): Promise<number> =>
      guest.call('connect', { link: peer.link }, ({ revision }) => assert.equal(revision, peer.revision));
    await guest.always('connect*', connect, 1);
    for (const measure of [reading, editing]) await measure(guest);
  } finally {
    await guest.driver?.close();
    await crabrix('relay', 'stop');
  }
}
