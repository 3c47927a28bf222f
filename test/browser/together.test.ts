import { join } from 'node:path';
import { systemClock } from '@crabrix/protocol';
import { expect, onTestFinished, test } from 'vitest';
import { useChromium } from '../support/browser.ts';
import { freePort, mcpClient, ROOT } from '../support/processes.ts';
import { describeWith } from '../support/programs.ts';

describeWith('chromium', 'the built package', (executablePath) => {
  const visit = useChromium(executablePath);

  test('two pages, a viewer and an MCP client edit one room from its start to its expiry', async () => {
    const { createRelay } = await import(join(ROOT, 'dist', 'relay.js'));
    const port = await freePort();
    let relay = await createRelay({ port });
    onTestFinished(() => relay.close());
    const restart = async (minutesLater: number) => {
      await relay.close();
      await expect.poll(ada.saveState).toBe('Offline');
      relay = await createRelay({ port, clock: { ...systemClock, now: () => Date.now() + minutesLater * 60_000 } });
    };

    const ada = await visit(relay.url, { name: 'Ada' });
    await ada.button(/^Checkout/).click();
    await ada.button('Share').click();
    await ada.page.getByText('works on this machine only').waitFor();
    const link = await ada.page.getByLabel('Edit link').inputValue();
    await ada.button('Can view').click();
    const viewLink = await ada.page.getByLabel('View link').inputValue();
    await ada.button('Close').click();
    expect(link).toBe(ada.page.url());

    const bo = await visit(link, { name: 'Bo' });
    await expect.poll(ada.people).toEqual(['Ada', 'Bo']);
    const agent = await mcpClient(['--name', 'Agent']);
    await agent.call('connect', { link });
    const read = async (path: string) => (await agent.call('read_file', { path })).text;
    await expect.poll(ada.people).toEqual(['Ada', 'Bo', 'Agent']);

    // Typing and cursors.
    await Promise.all([ada.type('// from Ada\n', 'start'), bo.type('// from Bo')]);
    await expect.poll(() => read('src/main.rs')).toMatch(/^\/\/ from Ada\nmod cart;.*\/\/ from Bo$/s);
    for (const { text } of [ada, bo]) await expect.poll(text).toBe(await read('src/main.rs'));
    await agent.call('select', { path: 'src/main.rs', match: 'Shell polish' });
    await expect.poll(() => ada.page.locator('.peer-caret').allTextContents()).toEqual(['Bo', 'Agent']);
    const offCentre = async () => {
      const selected = (await ada.page.locator('.peer-selection').boundingBox())!;
      const literal = (await ada.page.getByText('"Shell polish"').boundingBox())!;
      return [selected.x + selected.width / 2 - literal.x - literal.width / 2, selected.y - literal.y].map(Math.abs);
    };
    await expect.poll(offCentre).toSatisfy(([x, y]) => x < 2 && y < 5);

    // A name goes once its caret rests.
    await ada.page.locator('.peer-caret').getByText('Bo').waitFor({ state: 'hidden' });

    // An agent's commit lights up its line, and its message arrives.
    const edits = [{ oldText: 'Ferris', newText: 'Corro' }];
    const { revision } = await agent.call('status');
    const lit = await ada.watch('.flash');
    await agent.call('apply_changes', {
      expectedRevision: revision,
      changes: [{ path: 'src/main.rs', edits }],
      message: 'Renamed the owner',
    });
    await expect.poll(lit).toEqual([expect.stringContaining('Corro')]);
    await bo.page.getByRole('log', { name: 'Activity' }).getByText('Renamed the owner').waitFor();
    await bo.page.getByRole('textbox', { name: 'Message' }).fill('Thanks');
    await bo.page.keyboard.press('Enter');
    await expect
      .poll(async () => (await agent.call('status')).events)
      .toContainEqual(expect.objectContaining({ text: 'Thanks' }));

    // A rename during typing.
    await bo.button('src/money.rs').click();
    await ada.menu('Rename or move…', 'src/money.rs');
    await bo.type('// typed right ');
    await Promise.all([bo.page.keyboard.type('through a rename', { delay: 20 }), ada.answer('src/coins/cents.rs')]);
    await expect.poll(() => read('src/coins/cents.rs')).toMatch(/\/\/ typed right through a rename$/);

    // Delete and restore, with typing that raced the delete.
    await ada.menu('Delete', 'src/coins/');
    await bo.page.getByText('This file was deleted').waitFor();
    await bo.page.keyboard.type(', and a delete');
    await ada.button('Restore src/coins/cents.rs').click();
    await expect.poll(() => read('src/coins/cents.rs')).toMatch(/rename, and a delete$/);

    // Offline typing arrives later.
    await bo.whole();
    await bo.page.context().setOffline(true);
    await expect.poll(bo.saveState).toBe('Offline');
    await bo.type(', and offline');
    expect(await read('src/coins/cents.rs')).not.toContain('offline');
    await bo.page.context().setOffline(false);
    await expect.poll(bo.saveState).toBe('Saved');
    await expect.poll(() => read('src/coins/cents.rs')).toMatch(/and offline$/);

    // A view link.
    const viewer = await visit(viewLink, { name: 'Vi' });
    await expect.poll(viewer.text).toBe(await read('src/main.rs'));
    await viewer.type('nothing');
    await viewer.page.keyboard.press('Backspace');
    expect(await viewer.text()).toBe(await read('src/main.rs'));
    for (const name of ['New file', /^Actions for/, 'Send']) expect(await viewer.button(name).count()).toBe(0);
    await viewer.button('Share').click();
    expect(await viewer.page.getByLabel('View link').inputValue()).toBe(viewLink);
    expect(await viewer.button('Can edit').count()).toBe(0);
    await viewer.button('Close').click();

    // A restart, which also brings the last ten minutes.
    await viewer.whole();
    const before = await ada.text();
    await restart(52);
    await ada.type(' after the restart');
    const after = `${before} after the restart`;
    for (const text of [viewer.text, ada.text, () => read('src/main.rs')]) await expect.poll(text).toBe(after);
    await ada.page.getByText('This room ends in').waitFor();

    // Expiry leaves the text on screen, read-only, and a copy brings it back.
    await restart(61);
    for (const { page } of [ada, bo, viewer]) await page.getByText('The room has expired.').waitFor();
    await ada.type('too late');
    expect([await ada.text(), await ada.saveState()]).toEqual([after, 'Ended']);
    await viewer.button('Copy to a new room').click();
    await viewer.button('Create room').click();
    await expect.poll(viewer.saveState).toBe('Saved');
    await viewer.type('!');
    await agent.call('connect', { link: viewer.page.url() });
    await expect.poll(() => read('src/main.rs')).toBe(`${after}!`);
    await bo.page.reload();
    await bo.page.getByRole('heading', { name: 'This room has expired' }).waitFor();
  });
});
