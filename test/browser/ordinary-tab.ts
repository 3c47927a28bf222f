import { spawn } from 'node:child_process';
import { on, once } from 'node:events';
import { expect, onTestFinished } from 'vitest';
import { WebSocket } from 'ws';
import { QUIET } from '../support/browser.ts';
import { scratchFolder } from '../support/processes.ts';

/** Playwright makes every page count as shown, so none can be hidden or frozen. This tab has the bare protocol. */
export async function ordinaryTab(executablePath: string, url: string) {
  const own = ['--headless', '--no-first-run', '--remote-debugging-port=0', `--user-data-dir=${scratchFolder()}`];
  if (process.getuid?.() === 0) own.push('--no-sandbox');
  const child = spawn(executablePath, [...QUIET, ...own, 'about:blank']);
  const closed = once(child, 'close');
  onTestFinished(async () => {
    child.kill();
    await closed;
  });
  let log = '';
  child.stderr.on('data', (data) => {
    log += data;
  });
  const address = () => /ws:\/\/(\S+?)\//.exec(log)?.[1];
  await expect.poll(address).toBeDefined();
  const tab = await (await fetch(`http://${address()}/json/new`, { method: 'PUT' })).json();
  const socket = new WebSocket(tab.webSocketDebuggerUrl).on('error', () => {});
  await once(socket, 'open');

  let calls = 0;
  async function send(method: string, params = {}) {
    const id = ++calls;
    socket.send(JSON.stringify({ id, method, params }));
    for await (const [data] of on(socket, 'message')) {
      const reply = JSON.parse(String(data));
      if (reply.id === id) return reply.result;
    }
  }
  await send('Page.navigate', { url });
  const evaluate = async (expression: string) => (await send('Runtime.evaluate', { expression })).result.value;
  return { send, evaluate };
}
