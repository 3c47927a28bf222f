import { CompilerOutput } from '../../diagnostics.ts';
import { rewriteCrate } from '../../edition/index.ts';
import { Restorer, restoringStream } from '../../edition/restore.ts';
import type { Report, Task } from '../task.ts';
import { withoutCfgLiterals } from './cfg-literals.ts';

/** These lints fire on the features that the engine turns on, and on lints that are newer than it. */
const ENGINE_LINTS = ['unstable_features', 'incomplete_features', 'unknown_lints'];

type Stream = 'stdout' | 'stderr';

/** Puts a crate into the terms of the older compiler, and what comes back into the terms of the crate's own text. */
export class Translation {
  readonly args: string[];
  /** All that is compiled in place of the project's files. */
  readonly sources: Record<string, string>;
  readonly rewritten: Record<string, string>;
  readonly compiler: CompilerOutput;
  readonly #report: (report: Report) => void;
  readonly #streams: Record<Stream, (bytes?: Uint8Array) => void>;

  constructor(task: Task, report: (report: Report) => void) {
    const { rewrite, files } = task;
    // The compiler, too, drops a byte order mark and reads CRLF as LF.
    const text = (path: string) =>
      task.sources?.[path] ?? new TextDecoder().decode(files.get(path)?.slice()).replaceAll('\r\n', '\n');
    const given: Record<string, string> = {};
    const changed: Record<string, string> = {};
    for (const path of rewrite?.paths ?? []) {
      const original = text(path);
      const plain = withoutCfgLiterals(original);
      given[path] = plain;
      if (plain !== original) changed[path] = plain;
    }
    const crate = rewrite && rewriteCrate({ ...rewrite, sources: given });
    this.rewritten = crate?.sources ?? {};
    this.sources = { ...task.sources, ...changed, ...this.rewritten };

    // Left alone that one is silent. Forced, it is over a hundred diagnostics to render and to drop.
    const isRaised = [...Object.values(given), ...task.args].some((text) => /unstable[_-]features/.test(text));
    const forced = ENGINE_LINTS.filter((lint) => isRaised || lint !== 'unstable_features');
    const args = [...task.args, ...(crate?.args ?? []), ...forced.map((lint) => `--force-warn=${lint}`)];
    const features = args.flatMap((arg) => /^-Zcrate-attr=feature\((.*)\)$/.exec(arg)?.[1] ?? []);
    this.args = task.stable ? [...args, `-Zallow-features=${features}`] : args;

    this.#report = report;
    this.compiler = new CompilerOutput((reported) => {
      const diagnostic = crate ? crate.restore(reported) : reported;
      if (!diagnostic || ENGINE_LINTS.includes(diagnostic.code?.code ?? '')) return;
      const unsupported = diagnostic.level === 'error' ? crate?.unsupported(diagnostic) : undefined;
      this.report({ kind: 'diagnostic', diagnostic, unsupported });
    });
    const restorer = new Restorer({ ...task.rewritten, ...this.rewritten });
    const stream = (kind: Stream) =>
      restoringStream(
        (output) => restorer.places(output, 'panicked at |\\['),
        (bytes) => report({ kind, bytes }),
      );
    this.#streams = { stdout: stream('stdout'), stderr: stream('stderr') };
  }

  output(stream: Stream, bytes: Uint8Array): void {
    this.#streams[stream](bytes);
  }

  /** Output that was held back goes first, since it may be the prompt that the program now waits at. */
  report(report: Report): void {
    for (const flush of Object.values(this.#streams)) flush();
    this.#report(report);
  }
}
