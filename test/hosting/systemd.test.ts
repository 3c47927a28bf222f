import { join } from 'node:path';
import { expect, test } from 'vitest';
import { run, writeTree } from '../support/commands.ts';
import { scratchFolder } from '../support/processes.ts';
import { describeWith } from '../support/programs.ts';
import { rawRoom } from './raw.ts';
import { fromDoc, raw, relayProcess } from './servers.ts';

const TOKEN = 'a-token-of-some-length';
/** By systemd's NEWS, StateDirectory= is the youngest of these, from version 235. */
const SINCE_235 = [
  'ExecStart',
  'Environment',
  'EnvironmentFile',
  'DynamicUser',
  'StateDirectory',
  'LimitNOFILE',
  'Restart',
  'WantedBy',
];

const unit = (replacements = {}) => fromDoc('As a service', 'ini', replacements);

describeWith('systemd-analyze', 'the service in docs/hosting.md', (analyze) => {
  test('passes verification, and uses nothing that RHEL 8 or Ubuntu 22.04 lacks', async () => {
    const folder = writeTree(scratchFolder(), {
      'crabrix.service': unit({ '/usr/local/bin/crabrix': process.execPath }),
    });
    const { status, stderr } = await run(analyze, ['verify', join(folder, 'crabrix.service')]);
    expect([status, stderr.match(/.*crabrix\.service.*/g)]).toEqual([0, null]);
    expect(SINCE_235).toEqual(expect.arrayContaining(unit().match(/^\w+(?==)/gm)!));
    expect(unit()).not.toContain('%');
  });

  test('has a command and variables that give a relay which wants its token', async () => {
    const text = unit({ '/var/lib/crabrix': scratchFolder() });
    const variables = /^Environment=(.*)/m
      .exec(text)![1]!
      .split(' ')
      .map((pair) => pair.split('='));
    const args = /^ExecStart=\S+ relay (.*)/m.exec(text)![1]!.split(' ');
    const { url, port } = await relayProcess(args, { ...Object.fromEntries(variables), CRABRIX_CREATE_TOKEN: TOKEN });
    expect(url).toBe('https://example.com/tools/crabrix');
    const create = (token: string) => raw(`http://127.0.0.1:${port}`).create(rawRoom(), 100, token);
    expect([await create(''), await create(TOKEN)]).toEqual(['403 create-token', 'sync']);
  });
});
