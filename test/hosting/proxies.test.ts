import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { freePort, mcpClient, scratchFolder } from '../support/processes.ts';
import { describeWith } from '../support/programs.ts';
import { FILES } from '../support/rooms.ts';
import { fromDoc, get, nginxSite, raw, relayProcess, selfSigned, startCaddy, startNginx } from './servers.ts';

const TOKEN = 'a token of some length';

type StartProxy = (site: {
  port: number;
  relayPort: number;
  certFile: string;
  keyFile: string;
}) => Promise<{ accessLog(): string }>;

async function workThrough(startProxy: StartProxy) {
  const [port, tokenFile] = [await freePort(), join(scratchFolder(), 'token')];
  const { cert: ca, certFile, keyFile } = selfSigned();
  const origin = `https://localhost:${port}`;
  const home = `${origin}/tools/crabrix`;
  writeFileSync(tokenFile, `${TOKEN}\n`);
  const command = fromDoc('Behind nginx', 'sh', {
    'https://example.com': origin,
    'file create-token': `file ${tokenFile}`,
  });
  const relay = await relayProcess(command.split('crabrix relay ')[1]!.trim().split(' '));
  const { accessLog } = await startProxy({ port, relayPort: relay.port, certFile, keyFile });

  const env = { NODE_EXTRA_CA_CERTS: certFile, CRABRIX_HOME: scratchFolder() };
  const ada = await mcpClient(['--relay', home], { env: { ...env, CRABRIX_CREATE_TOKEN: TOKEN } });
  const bo = await mcpClient(['--relay', home], { env });
  expect((await bo.call('create', { name: 'No token' })).error.code).toBe('ACCESS_DENIED');
  const { link } = await ada.call('create', { name: 'Demo', files: FILES });
  expect(link).toContain(`${home}/r#`);
  const { revision } = await bo.call('connect', { link });
  await bo.call('apply_changes', {
    expectedRevision: revision,
    changes: [{ path: 'util.rs', text: '// proxied\n' }],
  });
  await expect.poll(async () => (await ada.call('read_file', { path: 'util.rs' })).text).toBe('// proxied\n');

  const visit = async (url: string): Promise<{ url: string; body: string }> => {
    const { status, headers, body } = await get(url, { ca });
    if (headers.location) return visit(new URL(headers.location, url).href);
    expect([url, status]).toEqual([url, 200]);
    return { url, body };
  };
  for (const address of [home, `${home}/`, link]) {
    const page = await visit(address);
    const assets = page.body.match(/(?<=(src|href)=")[^"]*assets\/[^"]+/g)!;
    expect(assets.length).toBeGreaterThan(0);
    for (const asset of assets) await visit(new URL(asset, page.url).href);
  }

  expect(await raw(home, { ca, origin }).outcome('greeting')).toBe('greeting');
  expect(await raw(home, { ca, origin: 'https://other.example', from: '192.0.2.9' }).outcome('greeting')).toBe(
    '403 origin',
  );
  await expect.poll(relay.log).toContain('"reason":"origin","address":"127.0.0.1"');
  await Promise.all([ada.client.close(), bo.client.close()]);
  await expect.poll(accessLog).toMatch(/\/tools\/crabrix\/r[ "]/);
  expect(accessLog() + relay.log()).not.toMatch(new RegExp(`${link.split('#')[1].slice(0, 20)}|${TOKEN}`));
}

describeWith(['nginx', 'openssl'], 'behind nginx with TLS, as docs/hosting.md sets it up', (nginx) => {
  test.each([
    ['leaves', 'http://crabrix;'],
    ['strips', 'http://crabrix/;'],
  ])('page, assets, socket and links work under a sub-path that the proxy %s', (_, target) =>
    workThrough((site) => startNginx(nginx, site.port, nginxSite(site).replace('http://crabrix;', target))),
  );
});

describeWith(['caddy', 'openssl'], 'behind Caddy with TLS, as docs/hosting.md sets it up', (caddy) => {
  test('page, assets, socket and links work under a sub-path', () =>
    workThrough(({ port, relayPort, certFile, keyFile }) => {
      const own = `https://localhost:${port} {\nbind 127.0.0.1\ntls ${certFile} ${keyFile}\nlog\n`;
      return startCaddy(
        caddy,
        port,
        fromDoc('Behind Caddy', 'caddyfile', { 'example.com {': own, ':2722': `:${relayPort}` }),
      );
    }));
});
