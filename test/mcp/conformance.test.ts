import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { run, succeed } from '../support/commands.ts';
import { scratchFolder } from '../support/processes.ts';
import { describeWith } from '../support/programs.ts';
import { httpServer } from './hosts.ts';

const FOLDER = join(import.meta.dirname, 'conformance');
const SUITE = join(FOLDER, 'node_modules/.bin/conformance');

/** The other scenarios need prompts, resources, logging or tasks, or a tool of the suite's own. */
const APPLICABLE = {
  '2025-11-25': [
    'server-initialize',
    'server-session-lifecycle',
    'ping',
    'tools-list',
    'server-sse-multiple-streams',
    'dns-rebinding-protection',
  ],
  '2026-07-28': [
    'server-stateless',
    'tools-list',
    'caching',
    'http-header-validation',
    'input-required-result-unsupported-methods',
    'server-sse-multiple-streams',
    'dns-rebinding-protection',
  ],
};

/** Checks within those scenarios that need the same. */
const INAPPLICABLE_CHECKS = /undeclared-capability|missing-capability|-(prompts|resources)-/;

/** The suite cannot send a token, so this adds it and passes all else on, Host and Origin too. */
async function withToken({ url, headers }: { url: string; headers: object }) {
  const proxy = createServer((incoming, outgoing) => {
    const onward = request(url, { method: incoming.method, headers: { ...incoming.headers, ...headers } }, (answer) => {
      outgoing.writeHead(answer.statusCode!, answer.headers).flushHeaders();
      answer.on('error', () => outgoing.destroy()).pipe(outgoing);
    });
    incoming.pipe(onward.on('error', () => outgoing.destroy()));
  });
  onTestFinished(() => proxy.close().closeAllConnections());
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  return `http://127.0.0.1:${(proxy.address() as AddressInfo).port}/mcp`;
}

describeWith('node22', 'the official MCP conformance suite', (node) => {
  test.for(Object.entries(APPLICABLE))('passes the scenarios of %s that apply', async ([revision, scenarios]) => {
    if (!existsSync(SUITE)) await succeed('npm', ['ci', '--silent'], { cwd: FOLDER });
    const [url, results] = [await withToken(await httpServer()), scratchFolder()];
    await run(node, [SUITE, 'server', '--url', url, '--requirements', revision, '--output-dir', results]);
    for (const scenario of scenarios) {
      const folder = readdirSync(results).find((name) => name.startsWith(`server-${scenario}-20`))!;
      const checks = JSON.parse(readFileSync(join(results, folder, 'checks.json'), 'utf8'));
      const applying = checks.filter(({ id }) => !INAPPLICABLE_CHECKS.test(id));
      expect(applying.filter(({ status }) => status === 'FAILURE')).toEqual([]);
      expect(applying.map(({ status }) => status)).toContain('SUCCESS');
    }
  });
});
