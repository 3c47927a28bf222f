import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { freePort, mcpClient, scratchFolder } from '../support/processes.ts';
import { describeWith } from '../support/programs.ts';
import { FILES } from '../support/rooms.ts';
import { fromDoc, get, raw, relayProcess, selfSigned, startNginx } from './servers.ts';

const TOKEN = 'a token of some length';

describeWith(['nginx', 'openssl'], 'behind nginx with TLS, as docs/hosting.md sets it up', (nginx) => {
  test.each([
    ['leaves', 'http://crabrix;'],
    ['strips', 'http://crabrix/;'],
  ])('page, assets, socket and links work under a sub-path that the proxy %s', async (_, target) => {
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
    const site = fromDoc('Behind nginx', 'nginx', {
      '/etc/letsencrypt/live/example.com/fullchain.pem': certFile,
      '/etc/letsencrypt/live/example.com/privkey.pem': keyFile,
      'listen 443': `listen 127.0.0.1:${port}`,
      ':2722': `:${relay.port}`,
      'http://crabrix;': target,
    });
    const { accessLog } = await startNginx(nginx, port, site);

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
    expect(accessLog()).toContain('/tools/crabrix/r ');
    expect(accessLog() + relay.log()).not.toMatch(new RegExp(`${link.split('#')[1].slice(0, 20)}|${TOKEN}`));
  });
});
