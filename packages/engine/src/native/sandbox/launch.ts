import { delimiter, join } from 'node:path';
import type { Machine } from '../machine.ts';
import { Sandbox, TOOLCHAIN } from './bubblewrap.ts';
import type { Command, Launched, Mount } from './command.ts';
import { Subprocess } from './subprocess.ts';

/** These would change Cargo's answer, or hand a room's code a link or a token without its even looking. */
const WITHHELD = /^(CARGO|RUST|CRABRIX|OPENAI)/i;

export function seenAs({ sandbox }: Machine, { host, inside }: Mount): string {
  return sandbox ? inside : host;
}

/** The toolchain's own program, never rustup's proxy, which would heed a project's rust-toolchain file. */
export function tool(machine: Machine, name: string): string {
  return join(toolFolder(machine), name);
}

export function toolFolder(machine: Machine): string {
  return join(seenAs(machine, { host: machine.sysroot, inside: TOOLCHAIN }), 'bin');
}

/** Starts a command in this machine's sandbox or, under `--no-sandbox` alone, without one. */
export function launch(machine: Machine, command: Command): Launched {
  const { argv, cwd, env, tools, network, channel } = command;
  if (machine.sandbox) {
    const path: Command['env'] = tools ? { PATH: `${toolFolder(machine)}:/usr/bin:/bin`, HOME: '/tmp' } : {};
    return new Sandbox(machine.sandbox, machine.sysroot, { ...command, env: { ...path, ...env } });
  }
  // Linkers need much of the environment on macOS and Windows. Fetching needs none of it.
  const inherited = Object.entries(process.env).filter(([name]) =>
    network ? /^SystemRoot$/i.test(name) : !WITHHELD.test(name) && !/^PATH$/i.test(name),
  );
  const PATH = `${toolFolder(machine)}${delimiter}${process.env.PATH}`;
  return new Subprocess(argv, {
    cwd,
    env: { ...Object.fromEntries(inherited), PATH, ...env },
    stdio: Array(channel ? 4 : 3).fill('pipe'),
  });
}
