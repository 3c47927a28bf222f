import { expect, test } from 'vitest';
import { writeTree } from '../../../../test/support/commands.ts';
import { scratchFolder } from '../../../../test/support/processes.ts';
import { GitActivity } from './git-activity.ts';

test("a switch in the reflog covers a file from the next second's first tick, and a commit covers none", () => {
  const directory = scratchFolder();
  const entry = (second: number, message: string) => `0 1 Test <test@example.com> ${second} +0000\t${message}\n`;
  writeTree(directory, { 'logs/HEAD': entry(100, 'checkout: moving from a to b') + entry(200, 'commit: Work') });
  const activity = new GitActivity(directory);
  const times = [97_000, 99_000, 101_004, 101_500, 200_000];
  expect(times.filter((at) => activity.logged(at))).toEqual([99_000, 101_004]);
});
