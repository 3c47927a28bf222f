import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, onTestFailed, onTestFinished } from 'vitest';
import { environment } from '../support/commands.ts';
import { CLI } from '../support/processes.ts';

const STOPPABLE_CLOCK = `data:text/javascript,const { now } = Date;
process.on('SIGUSR2', () => {
  const at = now();
  if (Date.now === now) Date.now = () => at;
  else Date.now = now;
  console.error('Clock switched.');
})`;

/** The built `pair` or `join`, with a person at it. */
export function startCommand(args: string[], env: Record<string, string | undefined>) {
  const child = spawn(process.execPath, ['--import', STOPPABLE_CLOCK, CLI, ...args], { env: environment(env) });
  onTestFinished(() => void child.kill('SIGKILL'));
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'] as const)
    child[name].setEncoding('utf8').on('data', (chunk) => {
      output[name] += chunk;
    });
  onTestFailed(() => console.error(`${args[0]} (exit code ${child.exitCode}) printed:\n${output.stderr}`));
  let read = 0;
  /** Waits for words after those last waited for. */
  const hears = async (words: string) => {
    await expect.poll(() => output.stderr.slice(read)).toContain(words);
    read = output.stderr.indexOf(words, read) + words.length;
  };
  return {
    child,
    output,
    hears,
    types: (line: string) => child.stdin.write(`${line}\n`),
    /** Stops its clock, so that what is typed comes at once however slow the machine, or lets it run again. */
    async switchClock() {
      child.kill('SIGUSR2');
      await hears('Clock switched.');
    },
    exit: once(child, 'close').then(([status]) => status),
    async firstLine() {
      await expect.poll(() => (output.stdout.includes('\n') ? '\n' : output.stderr)).toBe('\n');
      return output.stdout.split('\n')[0]!;
    },
  };
}
