import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { text } from 'node:stream/consumers';
import { CLI } from './processes.ts';

export interface RunOptions {
  cwd?: string;
  /** Added to this process's environment, less its Crabrix settings. */
  env?: Record<string, string | undefined>;
  input?: string;
}

const HANG_MS = 240_000;

/** Also drops what `npm test` adds, which would point a nested npm at this checkout. */
export function environment(added: RunOptions['env'] = {}) {
  const own = /^(CRABRIX_|OPENAI_|VITEST|npm_(?!config_)|npm_config_(local_prefix|prefix)$|NODE_(ENV|OPTIONS)$)/;
  return { ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !own.test(name))), ...added };
}

/** Runs a program to its end without blocking this process, which may be the relay that it talks to. */
export async function run(program: string, args: string[], { cwd, env, input = '' }: RunOptions = {}) {
  const child = spawn(program, args, { cwd, env: environment(env), timeout: HANG_MS });
  child.stdin.on('error', () => {}).end(input);
  const [stdout, stderr, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  return { status, stdout, stderr };
}

/** Gives stdout, and fails with all of the output unless the program succeeds. */
export async function succeed(program: string, args: string[], options?: RunOptions) {
  const { status, stdout, stderr } = await run(program, args, options);
  if (status !== 0) throw new Error(`${program} ${args.join(' ')} ended with ${status}:\n${stdout}\n${stderr}`);
  return stdout;
}

/** The built command. */
export function crabrix(args: string[], options?: RunOptions) {
  return run(process.execPath, [CLI, ...args], options);
}

export function writeTree(folder: string, files: Record<string, string | Uint8Array>) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  return folder;
}

export function readTree(folder: string) {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const paths = files.map((file) => join(file.parentPath, file.name));
  return Object.fromEntries(paths.map((path) => [relative(folder, path), readFileSync(path, 'utf8')]));
}
