import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { VERSION } from '@crabrix/protocol';
import { type RunOptions, succeed, writeTree } from '../support/commands.ts';
import { ROOT } from '../support/processes.ts';
import { CACHE } from '../support/programs.ts';

/** A guard against hangs, for steps that compile or may fetch the toolchain. */
export const SLOW = 400_000;
export const SCENARIO = join(ROOT, 'test/bindings/scenario');

const TARGET = join(CACHE, 'cargo');

/** Gives stdout. Builds and the toolchain go to the checkout's cache. */
export function run(program: string, args: string[] = [], { cwd = ROOT, env }: RunOptions = {}) {
  return succeed(program, args, { cwd, env: { CRABRIX_HOME: CACHE, CARGO_TARGET_DIR: TARGET, ...env } });
}

/** The fenced blocks of one language in a page of the docs. */
export function blocks(page: string, language: string) {
  const text = readFileSync(join(ROOT, 'docs', page), 'utf8');
  return [...text.matchAll(new RegExp(`^\`\`\`${language}\\n(.*?)^\`\`\``, 'gms'))].map((match) => match[1]!);
}

/**
 * Each builder sets a project up as its page says, beside the clone in `folder`, and gives the folder of four programs: the
 * page's `create` and `follow` examples, the `scenario`, and the `crabrix` executable.
 */
export async function buildGo(go: string, folder: string) {
  const [app, bin, clone] = [join(folder, 'go-app'), join(folder, 'go-bin'), join(folder, 'crabrix')];
  const [create, follow] = blocks('go.md', 'go');
  writeTree(app, {
    'go.mod': `module app\n\ngo 1.22\n\n${blocks('go.md', 'gomod')[0]}`,
    'create/main.go': create!,
    'follow/main.go': follow!,
    'scenario/main.go': readFileSync(join(SCENARIO, 'scenario.go'), 'utf8'),
  });
  // Without its paths, the copy is built from the cache of earlier runs.
  const env = { GOBIN: bin, GOFLAGS: '-trimpath' };
  await run(go, ['install', './...'], { cwd: app, env });
  await run(go, ['install', '-C', 'go/crabrix', './cmd/crabrix'], { cwd: clone, env });
  return bin;
}

export async function buildRust(cargo: string, folder: string) {
  const [app, root, crate] = [join(folder, 'rust-app'), join(folder, 'rust-root'), join(folder, 'crabrix/rust')];
  await run(cargo, ['package', '--locked', '--no-verify'], { cwd: crate });
  const packaged = join(folder, `crabrix-${VERSION}`);
  await run('tar', ['-xzf', join(TARGET, `package/crabrix-${VERSION}.crate`), '-C', folder]);
  const [create, follow] = blocks('rust.md', 'rust');
  // The crate's own profile and versions, so that its dependencies are compiled once.
  const manifest = '[package]\nname = "app"\nedition = "2021"\n\n[profile.dev]\ndebug = false\n\n';
  writeTree(app, {
    'Cargo.toml': manifest + blocks('rust.md', 'toml')[0],
    'Cargo.lock': readFileSync(join(crate, 'Cargo.lock'), 'utf8'),
    'src/bin/create.rs': create!,
    'src/bin/follow.rs': follow!,
    'src/bin/scenario.rs': readFileSync(join(SCENARIO, 'scenario.rs'), 'utf8'),
  });
  await run(cargo, ['build'], { cwd: app });
  for (const name of ['create', 'follow', 'scenario']) cpSync(join(TARGET, 'debug', name), join(root, 'bin', name));
  await run(cargo, ['install', '--debug', '--locked', '--path', packaged, '--root', root]);
  return join(root, 'bin');
}
