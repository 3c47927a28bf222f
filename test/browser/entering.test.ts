import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { unzipSync } from 'fflate';
import { expect, test } from 'vitest';
import { startNginx } from '../hosting/servers.ts';
import { PLAYGROUND, useChromium } from '../support/browser.ts';
import { freePort, scratchFolder } from '../support/processes.ts';
import { describeWith } from '../support/programs.ts';
import { FILES, joined, startRelay, startRoom } from '../support/rooms.ts';
import { audit } from './audit.ts';

function folderOf(files: Record<string, string | Uint8Array>) {
  const folder = scratchFolder();
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  return folder;
}

describeWith('chromium', 'ways into a room', (executablePath) => {
  const visit = useChromium(executablePath, ['--host-resolver-rules=MAP lan-box.test 127.0.0.1']);

  test.each(['dropped', 'chosen'])(
    'a %s folder becomes a room, without its ignored files, its credentials and what is unticked',
    async (how) => {
      const relay = await startRelay(PLAYGROUND);
      const kept = {
        '.gitignore': '*.log\n',
        'Cargo.toml': '[package]\nname = "tide"\nedition = "2024"\n',
        'src/main.rs': 'fn main() {}\n',
      };
      const folder = folderOf({
        ...kept,
        '.env': 'KEY=1',
        'a.log': 'x',
        'notes/one.md': 'private',
        'notes/two.md': 'private',
        'src/draft.rs': '',
        'blob.dat': Uint8Array.of(255, 0),
        'target/debug/a.d': 'x',
      });
      const { page, button, editor, drop } = await visit(relay.url);
      await page.getByLabel('Room lasts').selectOption('15 minutes');
      if (how === 'dropped') await drop([folder]);
      else {
        const [chooser] = await Promise.all([page.waitForEvent('filechooser'), button('Choose a folder').click()]);
        await chooser.setFiles(folder);
      }
      const leftOut = page.getByRole('list', { name: 'Left out' }).locator('code');
      await expect.poll(() => leftOut.allTextContents()).toEqual(['.env', 'a.log', 'target/']);
      for (const name of ['notes/', 'src/draft.rs']) await page.getByRole('checkbox', { name, exact: true }).uncheck();
      await page.getByText('To be shared: 4 files').waitFor();
      if (how === 'dropped') await audit(page);
      await button('Start room').click();
      await editor.waitFor();
      const bo = await joined(page.url());
      expect((await bo.status()).files.map(({ path }) => path)).toEqual([
        '.gitignore',
        'Cargo.toml',
        'blob.dat',
        'src/main.rs',
      ]);
      const { document } = await bo.snapshot();
      expect(document).toEqual({ name: 'tide', edition: '2024', entryFile: 'src/main.rs', files: kept });
      expect(await page.getByRole('timer').textContent()).toMatch(/^1[345] min left$/);
    },
  );

  test("the front page names the relay's own file limit, and asks for a create token where one is needed", async () => {
    const createToken = 'a-token-that-is-long-enough';
    const relay = await startRelay({ ...PLAYGROUND, createToken, limits: { maxFileBytes: 1000 } });
    const { page, button, editor } = await visit(`${relay.url}/meta/health`);
    // The files are chosen before the page has heard from the relay.
    let sockets = 0;
    await page.routeWebSocket(/socket/, (socket) => void (sockets++ > 0 && socket.connectToServer()));
    await page.goto(relay.url);
    await expect.poll(() => sockets).toBe(1);
    const [chooser] = await Promise.all([page.waitForEvent('filechooser'), button('Choose files').click()]);
    await chooser.setFiles({ name: 'main.rs', mimeType: 'text/plain', buffer: Buffer.alloc(1001, '/') });
    await page.getByRole('list', { name: 'Left out' }).getByText('--max-file-bytes is 1000').waitFor();
    expect(await button('Start room').isDisabled()).toBe(true);
    await button('Cancel').click();
    await button(/^Hello/).click();
    await page.getByLabel('Create token').fill('a-guess');
    await page.keyboard.press('Enter');
    await page.getByRole('alert').getByText('did not accept that create token').waitFor();
    await page.getByLabel('Create token').fill(createToken);
    await page.keyboard.press('Enter');
    await editor.waitFor();
  });

  test('a cut link, an unknown room and a blocked WebSocket each say what happened, and nothing retries', async () => {
    const { link, relay } = await startRoom({}, PLAYGROUND);
    const elsewhere = await startRelay(PLAYGROUND);
    const { page } = await visit(link.replace(relay.url, elsewhere.url).slice(0, -9));
    let sockets = 0;
    page.on('websocket', () => sockets++);
    const heading = () => page.getByRole('heading').textContent();
    await expect.poll(heading).toBe('This link is incomplete');
    await page.goto(`${elsewhere.url}/r`);
    await page.getByText('the part after # is missing').waitFor();
    await page.clock.install();
    await page.goto(link.replace(relay.url, elsewhere.url));
    await expect.poll(heading).toBe('This room was not found');
    await page.clock.runFor(60_000);
    expect(sockets).toBe(1);

    // The page stays loaded while its relay goes, so only the socket fails.
    await elsewhere.close();
    await page.evaluate(() => location.assign(`${location.hash}.`));
    await expect.poll(heading).toBe('The relay cannot be reached');
    await page.getByText('WebSocket upgrades').waitFor();
  });

  test('a link whose # was escaped opens the room, and says that the relay saw its key', async () => {
    const { link } = await startRoom({}, PLAYGROUND);
    const { page, text } = await visit(link.replace('#', '%23'));
    await page.getByText('the relay has seen the room’s key').waitFor();
    await expect.poll(text).toBe(FILES['main.rs']);
    expect(page.url()).toBe(link);
  });

  test('plain http on a network name, where there is no WebCrypto, says why and what to do', async () => {
    const port = await freePort();
    await startRelay({ ...PLAYGROUND, port, publicUrl: `https://lan-box.test:${port}` });
    const { page } = await visit(`http://lan-box.test:${port}/`);
    await page.getByRole('heading', { name: 'This page needs HTTPS' }).waitFor();
    await page.getByText('Ask for an https:// link').waitFor();
  });

  test('a link that works on a network comes with a QR code', async () => {
    const port = await freePort();
    await startRelay({ ...PLAYGROUND, port, publicUrl: 'https://crabrix.test' });
    const { page, button } = await visit(`http://127.0.0.1:${port}/`, {
      permissions: ['clipboard-read', 'clipboard-write'],
    });
    await button(/^Hello/).click();
    await button('Share').click();
    await page.getByRole('img', { name: 'QR code of the link' }).waitFor();
    await button('Copy').click();
    await button('Copied').waitFor();
    const copied = await page.evaluate(() => navigator.clipboard.readText());
    expect(copied).toBe(`https://crabrix.test/r${new URL(page.url()).hash}`);
  });

  describeWith('nginx', 'under a sub-path behind nginx', (nginx) => {
    test('the page, its assets, its socket and its links all work', async () => {
      const port = await freePort();
      const home = `http://127.0.0.1:${port}/tools/crabrix`;
      const relayPort = await freePort();
      await startRelay({ ...PLAYGROUND, port: relayPort, publicUrl: home });
      const upgrade =
        'proxy_http_version 1.1; proxy_set_header Upgrade $http_upgrade; proxy_set_header Connection upgrade;';
      const proxy = `proxy_pass http://127.0.0.1:${relayPort}/; proxy_set_header Host $http_host; ${upgrade}`;
      await startNginx(nginx, port, `server { listen 127.0.0.1:${port}; location /tools/crabrix/ { ${proxy} } }`);
      const pat = await visit(`${home}/`);
      await pat.button(/^Hello/).click();
      await pat.button('Share').click();
      const link = await pat.page.getByLabel('Edit link').inputValue();
      expect(link).toContain(`${home}/r#`);
      const bo = await visit(link);
      await bo.type('// proxied');
      await expect.poll(pat.text).toContain('// proxied');
      await bo.button('Run').click({ trial: true });
      expect([...pat.requests, ...bo.requests].filter((url) => !url.startsWith(home))).toEqual([]);
    });
  });

  describeWith('cargo', 'Download', (cargo) => {
    test('gives a viewer a zip that cargo runs, even after the relay has gone', async () => {
      const files = { ...FILES, 'util.rs': 'pub fn greet() { println!("hi") }\n' };
      const { ada, relay } = await startRoom({ name: '2 Crabs!', files }, PLAYGROUND);
      const viewer = await visit((await ada.share('view')).link);
      await expect.poll(viewer.saveState).toBe('Live');
      await viewer.whole();
      await relay.close();
      const [download] = await Promise.all([viewer.page.waitForEvent('download'), viewer.menu('Download')]);
      expect(download.suggestedFilename()).toBe('room-2-crabs.zip');
      const cwd = join(folderOf(unzipSync(readFileSync(await download.path()))), 'room-2-crabs');
      expect(execFileSync(cargo, ['run', '--quiet', '--offline'], { cwd, encoding: 'utf8' })).toBe('hi\n');
    });
  });
});
