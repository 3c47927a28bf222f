import { mkdir, mkdtemp, readFile } from 'node:fs/promises';
import { availableParallelism, tmpdir } from 'node:os';
import { join } from 'node:path';
import { type JobResult, type SourceFile, sourceFile } from '@crabrix/runtime';
import { COMPILE_ERROR, COMPILED, engineError, type Observer, outOfMemory } from '../backend.ts';
import { DEBUG_CRATE } from '../debug/crate.ts';
import { CompilerOutput } from '../diagnostics.ts';
import { MIB } from '../limits.ts';
import { supportArguments } from '../support-crate.ts';
import { Mirror } from './builds/mirror.ts';
import { remove } from './builds/remove.ts';
import type { NativeContext } from './context.ts';
import type { Command, Launched, Mount } from './sandbox/command.ts';
import { launch, seenAs, tool } from './sandbox/launch.ts';

export const DEBUG_LIBRARY = `lib${DEBUG_CRATE.name}.rlib`;

const PROJECT = '/project';
const COMPILER_CAPS = { memoryBytes: 4096 * MIB, fileBytes: 256 * MIB, scratchBytes: 256 * MIB };

/** A throwaway folder in which rustc builds one crate, and where that crate's program then runs. */
export class CrateFolder {
  readonly output: Mount;
  #launched?: Launched;
  #killed = false;

  constructor(
    private readonly context: NativeContext,
    private readonly path: string,
  ) {
    this.output = { host: join(path, 'target'), inside: '/target' };
  }

  static async use<Value>(context: NativeContext, task: (folder: CrateFolder) => Promise<Value>): Promise<Value> {
    const folder = new CrateFolder(context, await mkdtemp(join(tmpdir(), 'crabrix-job-')));
    try {
      await mkdir(folder.output.host);
      return await task(folder);
    } finally {
      await remove(folder.path);
    }
  }

  /** A file of the output folder, as a command sees it. */
  seen(name: string): string {
    return join(seenAs(this.context.machine, this.output), name);
  }

  kill(): void {
    this.#killed = true;
    this.#launched?.kill();
  }

  async compile(
    files: readonly SourceFile[],
    args: string[],
    diagnostic: Observer['diagnostic'],
    env = {},
    compiler = 'rustc',
  ): Promise<JobResult> {
    const { machine, limits } = this.context;
    const rustc = await this.start(files, limits.compileMs, {
      argv: [tool(machine, compiler), ...args],
      env,
      mounts: [{ ...this.output, writable: true }],
      tools: true,
      caps: COMPILER_CAPS,
    });
    let failed = false;
    const output = new CompilerOutput((each) => {
      failed ||= each.level === 'error';
      diagnostic(each);
    });
    rustc.stream(0).end();
    rustc.stream(2).on('data', (bytes) => output.write(bytes));
    const code = await rustc.exitCode;
    if (code === 0) return COMPILED;
    if (failed) return COMPILE_ERROR;
    if (/memory allocation of|out of memory/.test(output.other)) return outOfMemory(COMPILER_CAPS);
    return engineError(`rustc ended with code ${code}. ${output.other}`.trim());
  }

  /** In a sandbox the project is in memory, and goes with it. */
  async start(files: readonly SourceFile[], ms: number, command: Omit<Command, 'cwd'>): Promise<Launched> {
    const { machine } = this.context;
    const project = { host: join(this.path, 'project'), inside: PROJECT };
    if (!machine.sandbox) await new Mirror(project.host).sync(files);
    if (this.#killed) throw new Error('The job was stopped.');
    // The job's own clock ends it first, except for threads that keep spinning while another is paused.
    const cpuSeconds = Math.ceil((ms / 1000 + 1) * availableParallelism());
    this.#launched = launch(machine, {
      ...command,
      cwd: seenAs(machine, project),
      // Each thread would otherwise reserve an arena of 64 MiB, which counts against the memory cap.
      env: { MALLOC_ARENA_MAX: '1', ...command.env },
      scratch: [PROJECT],
      copies: files.map((file) => ({
        inside: `${PROJECT}/${file.path}`,
        data: file.data(),
        executable: file.executable,
      })),
      caps: { ...command.caps, cpuSeconds },
    });
    return this.#launched;
  }
}

/** The library that checkpoints call, built once for each engine. */
export function debugLibrary(context: NativeContext): Promise<Buffer> {
  context.debugLibrary ??= CrateFolder.use(context, async (folder) => {
    const args = [...supportArguments(DEBUG_CRATE), '-O', '-o', folder.seen(DEBUG_LIBRARY)];
    const source = sourceFile(`${DEBUG_CRATE.name}.rs`, DEBUG_CRATE.source);
    // Only this crate gets unstable features; the user's code is compiled as stable Rust.
    const result = await folder.compile([source], args, () => {}, { RUSTC_BOOTSTRAP: '1' });
    if (result !== COMPILED) throw new Error(`This rustc cannot build the debugger. ${result.message ?? ''}`.trim());
    return readFile(join(folder.output.host, DEBUG_LIBRARY));
  }).catch((error) => {
    context.debugLibrary = undefined;
    throw error;
  });
  return context.debugLibrary;
}

/** The files, with these texts in place of theirs. */
export function withTexts(files: readonly SourceFile[], texts: Record<string, string> = {}): SourceFile[] {
  return files.map((file) => (Object.hasOwn(texts, file.path) ? sourceFile(file.path, texts[file.path] ?? '') : file));
}
