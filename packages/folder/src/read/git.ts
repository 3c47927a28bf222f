import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { once } from 'node:events';
import { devNull } from 'node:os';
import { dirname } from 'node:path';
import { text } from 'node:stream/consumers';
import { CrabrixError } from '@crabrix/protocol';

/** A folder's own configuration can name commands. These are the ones that reading the index would start. */
const NO_COMMANDS = ['core.fsmonitor=', `core.hooksPath=${devNull}`, 'safe.bareRepository=explicit'];
/** Set inside a hook, these would point Git at another repository. */
const REDIRECTS = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|\w+_PATHSPECS)$/;

function start(folder: string, args: string[]): ChildProcessWithoutNullStreams {
  const inherited = Object.entries(process.env).filter(([name]) => !REDIRECTS.test(name));
  // With no protocol allowed, a partial clone cannot start its remote's command to fetch what it lacks.
  const env = { ...Object.fromEntries(inherited), GIT_ALLOW_PROTOCOL: '', GIT_FLUSH: '1', LC_ALL: 'C' };
  const settings = NO_COMMANDS.flatMap((setting) => ['-c', setting]);
  // Windows looks for a program in the working folder first, so that must not be the shared one.
  const cwd = dirname(process.execPath);
  const child = spawn('git', ['--no-optional-locks', ...settings, '-C', folder, ...args], {
    cwd,
    env,
    windowsHide: true,
  });
  child.stdin.on('error', () => {});
  return child;
}

function failure(folder: string, complaint: string): CrabrixError {
  return new CrabrixError('OPERATION_FAILED', `Git cannot say what "${folder}" ignores: ${complaint.trim()}`, {
    action: 'Make `git status` work in that folder, then try again.',
  });
}

/** Git's output. Undefined when Git is not installed, or the folder is in no repository. */
export async function askGit(folder: string, args: string[]): Promise<string | undefined> {
  const child = start(folder, args);
  child.stdin.end();
  try {
    const [[status], output, complaint] = await Promise.all([
      once(child, 'close'),
      text(child.stdout),
      text(child.stderr),
    ]);
    if (status === 0) return output;
    if (/not a git repository|invalid gitfile/.test(complaint)) return undefined;
    throw failure(folder, complaint);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    throw error;
  }
}

/** One `git check-ignore`, which answers in order until it is closed. It reads each ignore file only once. */
export class IgnoreCheck {
  private readonly child: ChildProcessWithoutNullStreams;
  private readonly waiting: { resolve(source: string | undefined): void; reject(error: Error): void }[] = [];
  private failed: Error | undefined;

  constructor(folder: string) {
    this.child = start(folder, ['check-ignore', '--stdin', '-z', '--verbose', '--non-matching', '--no-index']);
    let fields = [''];
    this.child.stdout.setEncoding('utf8').on('data', (chunk: string) => {
      fields = (fields.join('\0') + chunk).split('\0');
      while (fields.length > 4) {
        const [source, , pattern] = fields.splice(0, 4);
        this.waiting.shift()?.resolve(pattern && !pattern.startsWith('!') ? source : undefined);
      }
    });
    const complaint = text(this.child.stderr).catch(String);
    const fail = async (): Promise<void> => {
      this.failed = failure(folder, await complaint);
      for (const { reject } of this.waiting.splice(0)) reject(this.failed);
    };
    this.child.on('close', fail).on('error', fail);
  }

  /** The ignore file that matches a path from the folder. */
  ask(path: string): Promise<string | undefined> {
    if (this.failed) return Promise.reject(this.failed);
    this.child.stdin.write(`./${path}\0`);
    return new Promise((resolve, reject) => this.waiting.push({ resolve, reject }));
  }

  close(): void {
    this.child.stdin.end();
  }
}
