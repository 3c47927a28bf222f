import { type ChildProcess, spawn } from 'node:child_process';
import { expect, onTestFinished, test } from 'vitest';
import { PLAYGROUND, useChromium } from '../../support/browser.ts';
import { mcpClient, ROOT } from '../../support/processes.ts';
import { CACHE, describeWith } from '../../support/programs.ts';
import { failure, startRelay, startRoom } from '../../support/rooms.ts';
import { audit } from '../audit.ts';
import { ordinaryTab } from '../ordinary-tab.ts';
import { JOB, LOADING, runPane, WITH_ENGINE } from '../run-pane.ts';

describeWith('chromium', 'running in the page', (executablePath) => {
  const visit = useChromium(executablePath);

  test('npm start leads to a page that runs, tests, debugs, reads input, shows errors and stops', async () => {
    const env = { ...process.env, CRABRIX_HOME: CACHE };
    const start: ChildProcess = spawn(process.execPath, ['--import', 'tsx', 'scripts/start.ts'], { cwd: ROOT, env });
    onTestFinished(() => void start.kill());
    let printed = '';
    start.stdout!.on('data', (data) => (printed += data));
    await expect.poll(() => printed).toMatch(/\/r#\w+\n/);
    const pat = await visit(printed.trim().split('\n').at(-1)!);
    const { page, button } = pat;
    const { state, output } = runPane(pat);
    const toolchainRequests = () => pat.requests.filter((url) => url.includes('/toolchain/'));

    await button('Run').click({ trial: true });
    expect(toolchainRequests()).toEqual([]);
    const bars = await pat.watch('progress[aria-label=Toolchain]');
    await button('Run').click();
    await expect.poll(state, LOADING).toBe('Finished');
    expect(await bars()).toHaveLength(1);
    expect(await output()).toMatch(/^Receipt for Ferris\n.*Total: \$19\.48\n$/s);
    expect(toolchainRequests()).not.toEqual([]);
    await page.keyboard.press('ControlOrMeta+Shift+Enter');
    await expect.poll(state, JOB).toBe('Tests passed');

    // A breakpoint moves with its line, and holds while another file is open.
    await button('src/cart.rs').click();
    await page.locator('.cm-lineNumbers').getByText('12', { exact: true }).click();
    await pat.type('\n', 'start');
    await expect.poll(state).toBe('Tests passed before the last edit');
    await button('src/main.rs').click();
    await button('Debug').click();
    await expect.poll(state, JOB).toBe('Paused at cart.rs:13');
    expect(await page.locator('.paused').textContent()).toContain('self.price.0 * self.count');
    expect(await page.getByRole('list', { name: 'Locals' }).textContent()).toContain('Seaweed crisps');
    await audit(page);
    await page.keyboard.press('F9');
    await button('Step out').click();
    await expect.poll(state, JOB).toMatch(/^Paused at main\.rs/);
    await page.keyboard.press('F8');
    await expect.poll(state, JOB).toBe('Finished');

    const runSource = async (source: string) => {
      await button('src/main.rs').click();
      await pat.editor.press('ControlOrMeta+a');
      await page.keyboard.insertText(source);
      await page.keyboard.press('ControlOrMeta+Enter');
    };
    await runSource('fn main() {\n    /* 🦀 */ let n: u8 = "one";\n}\n');
    await expect.poll(state, JOB).toBe('Did not compile');
    expect(await page.locator('.squiggle').allTextContents()).toEqual(['"one"']);
    await audit(page);
    await button('src/cart.rs').click();
    await button('src/main.rs:2:25').click();
    await page.getByText('Ln 2, Col 26').waitFor();
    await page.keyboard.type('&');
    expect(await pat.text()).toContain('= &"one"');

    // Scrolling away from the end holds for that run alone.
    const log = page.getByRole('log', { name: 'Output' });
    const below = () => log.evaluate((it) => it.scrollHeight - it.scrollTop - it.clientHeight);
    for (const lines of [200, 300]) {
      await runSource(`fn main() { for n in 1..=${lines} { println!("{n}.") } }`);
      await expect.poll(output, JOB).toContain(`${lines}.`);
      await expect.poll(state, JOB).toBe('Finished');
      await expect.poll(below).toBeLessThan(2);
      await log.press('Home');
      await expect.poll(() => log.evaluate((it) => it.scrollTop)).toBe(0);
    }

    await button('Input').click();
    await page.getByRole('textbox', { name: 'Standard input' }).fill('<b>tide</b>');
    await runSource(
      'fn main() { print!("{}", std::io::read_to_string(std::io::stdin()).unwrap()); println!("!"); loop {} }',
    );
    await expect.poll(output, JOB).toBe('<b>tide</b>!\n');
    await page.keyboard.press('ControlOrMeta+.');
    await expect.poll(state).toBe('Stopped');
  }, 480_000);

  test('an agent and a phone run on a page whose person allows it, and never load the engine', async () => {
    const relay = await startRelay(WITH_ENGINE);
    const ada = await visit(relay.url, { name: 'Ada' });
    await ada.button(/^Checkout/).click();
    await ada.editor.waitFor();
    const { approval, state } = runPane(ada);
    const bo = await visit(ada.page.url(), { name: 'Bo', viewport: { width: 360, height: 640 } });
    const { call } = await mcpClient(['--name', 'Agent']);
    await call('connect', { link: ada.page.url() });
    await expect.poll(async () => (await call('runtime_clients')).clients).toHaveLength(2);
    const { controller, clients } = await call('runtime_clients');
    const target = clients.find(({ name }: any) => name === 'Ada').fingerprint;

    const asked = call('runtime_request', { target, operations: ['run', 'test', 'debug'] });
    expect(await approval.textContent()).toMatch(new RegExp(`^Agent asks.*run, test and debug.*${controller}`));
    expect(await ada.page.title()).toContain('Approval needed');
    await ada.button('Allow').click();
    expect((await asked).state).toBe('granted');

    // A call waits only so long for its job.
    const run = async (order: object) => {
      let job = await call('runtime_start', { target, ...order });
      while (job.job && !job.outcome && job.state !== 'paused') {
        job = await call('runtime_inspect', { job: job.job, operation: 'status' });
      }
      return job;
    };
    const job = await run({ operation: 'test', sourceRevision: 'latest' });
    expect(job).toMatchObject({ outcome: 'ok', stdout: expect.stringContaining('2 passed') });
    await expect.poll(state).toBe('Tests passed · for Agent');
    await bo.page.getByRole('navigation', { name: 'Panes' }).getByText('People').click();
    await bo.page
      .getByRole('log', { name: 'Activity' })
      .getByText(/Ada reports a run.*2 passed/s)
      .waitFor();

    const breakpoints = [{ path: 'src/cart.rs', line: 36 }];
    const paused = await run({ operation: 'debug', sourceRevision: 'latest', breakpoints });
    expect(paused).toMatchObject({ state: 'paused', location: breakpoints[0] });
    expect(paused.locals.find(({ name }: any) => name === 'self').value).toMatch(/owner: "Ferris".*Shell polish/s);
    await call('runtime_control', { job: paused.job, operation: 'stop' });

    // With a grant in place, from an edit to its result is two calls.
    const changes = [{ path: 'src/main.rs', edits: [{ oldText: 'Ferris', newText: 'Corro' }] }];
    const { revision } = await call('apply_changes', { expectedRevision: paused.sourceRevision, changes });
    const result = await run({ operation: 'run', sourceRevision: revision });
    expect(result.stdout).toContain('Receipt for Corro');

    await ada.button('Revoke').click();
    const refused = await call('runtime_start', { target, operation: 'run', sourceRevision: revision });
    expect(refused.error.code).toBe('RUNTIME_GRANT_REQUIRED');

    const phone = runPane(bo);
    await bo.page.getByRole('navigation', { name: 'Panes' }).getByText('Output').click();
    await bo.page.getByLabel('Run on').selectOption(target);
    await bo.button('Run').click();
    await ada.button('Deny').click();
    await bo.page.getByText('Ada did not allow it.').waitFor();
    await bo.button('Run').click();
    await ada.button('Allow').click();
    await expect.poll(phone.state, JOB).toBe('Finished · on Ada’s device');
    expect(await phone.output()).toContain('Receipt for Corro');

    // A host that has gone is never silently replaced by this device.
    await ada.page.close();
    await expect.poll(() => bo.page.getByLabel('Run on').textContent()).not.toContain('Ada');
    await bo.button('Run').click();
    await bo.page.getByText('no longer here').waitFor();
    expect(bo.requests.filter((url) => /toolchain|worker/.test(url))).toEqual([]);
  }, 480_000);

  test('a hidden tab keeps its grant and stays in step, and a frozen one loses the grant', async () => {
    const { ada, link } = await startRoom({}, PLAYGROUND);
    const { send, evaluate } = await ordinaryTab(executablePath, link);
    const host = async () => (await ada.runtimeClients()).clients[0];
    await expect.poll(host).toBeDefined();
    await ada.requestRuntime((await host())!.fingerprint, ['run']);
    const allow = () => evaluate("document.querySelector('[role=alertdialog] .primary')?.click()");
    await expect.poll(() => allow().then(async () => (await host())!.grant)).toBeTruthy();

    await send('Target.createTarget', { url: 'about:blank' });
    await expect.poll(() => evaluate('document.hidden')).toBe(true);
    const changes = [{ path: 'main.rs', text: '// while hidden\n' }];
    await ada.apply({ expectedRevision: (await ada.status()).revision, changes });
    await expect.poll(() => evaluate('document.body.textContent')).toMatch(/Ada may run.*while hidden/s);
    expect((await host())!.grant).toBeTruthy();

    for (const state of ['frozen', 'active']) await send('Page.setWebLifecycleState', { state });
    await expect.poll(async () => (await host())!.grant).toBeNull();
  });

  test('a grant and a seat outlast throttled timers, and the grant ends with time or a reload', async () => {
    const { ada, link, relay } = await startRoom({}, WITH_ENGINE);
    const pat = await visit(`${relay.url}/meta/health`);
    const { page } = pat;
    await page.clock.install();
    await page.goto(link);
    const host = async () => (await ada.runtimeClients()).clients[0];
    const grant = async () => (await host())?.grant ?? null;
    const obtain = async () => {
      await expect.poll(host).toBeDefined();
      await ada.requestRuntime((await host())!.fingerprint, ['run']);
      await pat.button('Allow').click();
      await expect.poll(grant).not.toBeNull();
    };

    await obtain();
    await ada.requestRuntime((await host())!.fingerprint, ['test']);
    await pat.button('Allow').click({ trial: true });
    await audit(page);
    await pat.button('Deny').click();
    const { participants } = await ada.status();
    // Timers fire once a minute, as in a tab that has been hidden for long.
    for (let minute = 0; minute < 9; minute++) {
      await page.clock.fastForward(60_000);
      await ada.say(`minute ${minute}`);
      await page.getByText(`minute ${minute}`).waitFor();
    }
    await page.getByText(/Ada may run on this device for 0:\d\d/).waitFor();
    expect(await grant()).not.toBeNull();
    await page.clock.fastForward(60_000);
    await expect.poll(grant).toBeNull();
    expect((await ada.status()).participants).toEqual(participants);

    await obtain();
    const { fingerprint } = (await host())!;
    await page.reload();
    await expect.poll(async () => (await host())?.fingerprint ?? fingerprint).not.toBe(fingerprint);
    const refusal = await failure(ada.start((await host())!.fingerprint, 'run', 'latest'));
    expect(refusal.code).toBe('RUNTIME_GRANT_REQUIRED');
    expect(pat.requests.filter((url) => url.includes('/toolchain/'))).toEqual([]);
  });
});
