import { createNativeEngine } from '@crabrix/engine/node';
import { expect, onTestFinished, test } from 'vitest';
import { PLAYGROUND, useChromium } from '../../support/browser.ts';
import { ENDLESS, HELLO, hosting, WAIT } from '../../support/hosts.ts';
import { scratchFolder } from '../../support/processes.ts';
import { describeWith } from '../../support/programs.ts';
import { startRoom } from '../../support/rooms.ts';
import { audit } from '../audit.ts';
import { JOB, LOADING, runPane, WITH_ENGINE } from '../run-pane.ts';

describeWith(['chromium', 'bwrap', 'rustc'], 'where the page runs code', (executablePath) => {
  const visit = useChromium(executablePath);

  test('a stalled download can be tried again, another’s job is named and stays in view, and a slow run offers a faster device', async () => {
    let stalls = true;
    const toolchain: typeof WITH_ENGINE.toolchain = (request, response, ...rest) => {
      if (!stalls || request.url!.endsWith('/status')) return WITH_ENGINE.toolchain(request, response, ...rest);
      stalls = false;
      response.writeHead(200).write('x');
      return undefined as never;
    };
    const { ada, link, relay } = await startRoom({ files: ENDLESS }, { ...PLAYGROUND, toolchain });
    const pat = await visit(`${relay.url}/meta/health`);
    const { page, button } = pat;
    const { state, output } = runPane(pat);
    await page.clock.install();
    await page.goto(link);

    await button('Run').click();
    await expect.poll(() => stalls, LOADING).toBe(false);
    await expect.poll(() => page.clock.fastForward(21_000).then(output)).toContain('has stalled');
    await button('Try again').click();
    await expect.poll(output, LOADING).toBe('started\n');
    await page.clock.fastForward(5000);
    await page.getByText(/interprets Rust.*crabrix runner/).waitFor();
    const engine = await createNativeEngine({ home: scratchFolder() });
    onTestFinished(() => engine.close());
    const cy = await hosting(link, engine, { name: 'Cy' });
    await button('Run on Cy’s device').click();
    await cy.approve();
    await expect.poll(state, JOB).toBe('Running… · on Cy’s device');
    await button('Stop').click();
    await expect.poll(state).toMatch(/^Stopped/);
    await page.getByLabel('Run on').selectOption('self');

    const target = (await ada.runtimeClients()).clients.find(({ name }) => name === 'Pat')!.fingerprint;
    await ada.requestRuntime(target, ['run']);
    await button('Allow').click();
    await ada.requestRuntime(target, ['run'], WAIT);
    const { job } = await ada.start(target, 'run', 'latest');
    await expect.poll(state, JOB).toBe('Running… · for Ada');
    await button('Run').click();
    const refusal = page.getByText('Ada is running a job on this device');
    await refusal.waitFor();
    expect(await state()).toBe('Running… · for Ada');
    await expect.poll(output).toBe('started\n');
    await audit(page);
    await ada.control(target, 'latest', job, 'stop');
    await refusal.waitFor({ state: 'detached' });
    await expect.poll(output).toContain('Ada stopped it.');
  }, 480_000);

  test('a browser without SharedArrayBuffer is told so before any download, and its choice of device is kept', async () => {
    const { link, relay } = await startRoom({ files: HELLO }, WITH_ENGINE);
    const bo = await visit(`${relay.url}/meta/health`, { name: 'Bo' });
    await bo.page.addInitScript('delete globalThis.SharedArrayBuffer');
    await bo.page.goto(link);
    await bo.page.getByText(/no SharedArrayBuffer.*crabrix runner/).waitFor();
    await bo.button('Run').click();
    await bo.page.getByRole('alert').getByText('no SharedArrayBuffer').waitFor();
    await bo.button('Format').click();
    await bo.page.getByText('Format needs a participant who has Cargo, and there is none.').waitFor();
    await bo.button('Run').click();

    const cy = await visit(link, { name: 'Cy' });
    const { approval } = runPane(cy);
    await bo.button('Run on Cy’s device').click();
    // Taking back one's own request is not pestering.
    for (let round = 0; round < 4; round++) {
      await approval.waitFor();
      await bo.button('Stop').click();
      await approval.waitFor({ state: 'detached' });
      await bo.button('Run').click();
    }
    await approval.waitFor();

    await bo.page.reload();
    await expect.poll(() => bo.page.getByLabel('Run on').locator(':checked').textContent()).toMatch(/^Cy/);
    await approval.waitFor({ state: 'detached' });
    await bo.button('Run').click();
    await approval.waitFor();
    await cy.page.reload();
    await bo.page.getByText('Cy left or reloaded before answering.').waitFor();
    expect(bo.requests.filter((url) => url.includes('/toolchain/'))).toEqual([]);
  });
});
