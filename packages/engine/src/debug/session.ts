import type { Diagnostic, Local, Pause, SourceLocation } from '@crabrix/runtime';
import { mainSpan, plainDiagnostic, type RustcDiagnostic } from '../diagnostics.ts';
import { type Checkpoint, InstrumentedFile } from './instrumented-file.ts';
import { Objections } from './objections.ts';
import { type PauseMessage, PauseReader } from './pause-reader.ts';
import { embeddedNames } from './syntax.ts';

/** The instrumented copy of a project, and the way back from what it reports to the user's own source. */
export class DebugSession {
  readonly #texts: Record<string, string>;
  readonly #files = new Map<string, InstrumentedFile>();
  readonly #checkpoints: Checkpoint[] = [];
  /** Marks pause messages as the debug crate's own. */
  readonly #secret = crypto.getRandomValues(new Uint32Array(1))[0] ?? 0;
  readonly #reader = new PauseReader(this.#secret);
  readonly #objections: Objections;
  readonly #reached = new Set<Checkpoint>();
  #unfinishedLine = '';

  constructor(files: Record<string, string>, paths = Object.keys(files)) {
    const sources = paths.filter((path) => path.endsWith('.rs')).map((path) => [path, files[path] ?? ''] as const);
    this.#texts = files;
    this.#objections = new Objections(this.#files, files);
    // A file that is embedded as data must stay as it is.
    const embedded = embeddedNames(sources.map(([, text]) => text));
    for (const [path, text] of sources) {
      if (embedded.includes(path.split('/').pop() ?? '')) continue;
      const file = new InstrumentedFile(path, text, this.#checkpoints.length);
      this.#files.set(path, file);
      for (const checkpoint of file.checkpoints) this.#checkpoints.push(checkpoint);
    }
  }

  instrument(): Record<string, string> {
    return Object.fromEntries(Array.from(this.#files, ([path, file]) => [path, file.render(this.#secret)]));
  }

  /** Gives up what the compiler objected to. When that cannot help, returns what prevents debugging. */
  concede(diagnostics: RustcDiagnostic[]): string | undefined {
    const errors = diagnostics.filter(({ level }) => level === 'error');
    if (this.#objections.concede(errors)) return undefined;
    const span = errors[0] && mainSpan(errors[0], this.#texts);
    const place = span ? `the code at ${span.file_name}:${span.line_start}` : 'it';
    return `The program can be run but not debugged: ${place} does not compile with pauses added (${errors[0]?.message}).`;
  }

  /** With no breakpoints to start with, every checkpoint is one until the first pause. */
  firstTable(breakpoints: SourceLocation[]): Uint8Array {
    const table = this.table(breakpoints);
    return breakpoints.length === 0 ? table.fill(1) : table;
  }

  table(breakpoints: SourceLocation[]): Uint8Array {
    // Never empty, since an empty file cannot be mapped.
    const table = new Uint8Array(this.#checkpoints.length + 1);
    for (const breakpoint of breakpoints) {
      const checkpoint = this.#bind(breakpoint);
      if (checkpoint) table[checkpoint.id] = 1;
    }
    return table;
  }

  /** Where the program will not pause, and why. */
  warnings(breakpoints: SourceLocation[]): Diagnostic[] {
    const idle = breakpoints.filter((breakpoint) => !this.#bind(breakpoint));
    return [
      ...this.#objections.obstacles.map(({ body, ...place }) => {
        const message = `The debugger cannot pause in \`${body.name}\`: this line does not compile with pauses added.`;
        return plainDiagnostic('warning', message, place);
      }),
      ...idle.map(({ path, line }) =>
        plainDiagnostic(
          'warning',
          `The breakpoint at ${path}:${line} ${this.#files.has(path) ? 'has no statement at or after it to pause at' : 'is in a file where this job cannot pause'}.`,
        ),
      ),
    ];
  }

  /** For a program that has ended: the breakpoints at which it never paused. */
  unreached(breakpoints: SourceLocation[]): Diagnostic[] {
    return breakpoints.flatMap(({ path, line }) => {
      const checkpoint = this.#bind({ path, line });
      if (!checkpoint || this.#reached.has(checkpoint)) return [];
      const why = 'that line did not run, or is not part of this program';
      return plainDiagnostic('warning', `The breakpoint at ${path}:${line} was never reached: ${why}.`);
    });
  }

  receive(bytes: Uint8Array): Pause | 'forged' | undefined {
    try {
      const message = this.#reader.read(bytes);
      return message && this.#toPause(message);
    } catch {
      return 'forged';
    }
  }

  /** Stderr with the columns of panics and `dbg!` put back. A line is held until it ends, or until `flush`. */
  restoreStderr(text: string, flush = false): string {
    const pending = this.#unfinishedLine + text;
    const end = flush || pending.length > 4096 ? pending.length : pending.lastIndexOf('\n') + 1;
    this.#unfinishedLine = pending.slice(end);
    return this.#restoreColumns(pending.slice(0, end));
  }

  restore(fault: Diagnostic): Diagnostic {
    const { level, message, path, line, column } = fault;
    if (path === null || line === null || column === null) return fault;
    return plainDiagnostic(level, message, {
      path,
      line,
      column: this.#files.get(path)?.originalColumn(line, column) ?? column,
    });
  }

  #restoreColumns(text: string): string {
    return text.replace(/(?<=panicked at |\[)([^\n:[]+):(\d+):(\d+)/g, (whole, path, line, column) => {
      const file = this.#files.get(path);
      return file ? `${path}:${line}:${file.originalColumn(Number(line), Number(column))}` : whole;
    });
  }

  /** The first checkpoint on the line, else the simple statement that runs across it, else the next one down. */
  #bind({ path, line }: SourceLocation): Checkpoint | undefined {
    const checkpoints = this.#files.get(path)?.checkpoints ?? [];
    const next = checkpoints.find((each) => each.line >= line);
    const across = checkpoints.findLast((each) => each.line < line && line <= each.lastLine);
    if (!across || next?.line === line) return next;
    const compound = checkpoints.some(
      (each) => each.body === across.body && across.from < each.from && each.from < across.to,
    );
    return compound ? next : across;
  }

  #toPause({ checkpoints, locals }: PauseMessage): Pause {
    const stack = checkpoints.flatMap((id) => this.#checkpoints[id] ?? []);
    const [top] = stack;
    if (!top) throw new RangeError('The pause is at no checkpoint.');
    this.#reached.add(top);
    return {
      location: { path: top.path, line: top.line },
      frames: stack.map(({ body, path, line }) => ({ name: body.name, path, line })),
      locals: locals
        .reverse()
        .map(({ binding, type, value }) => readable(top.bindings[binding]?.name ?? '', type, value)),
    };
  }
}

/** Types without their modules, as people write them. A value without `Debug` shows as its type. */
function readable(name: string, fullType: string, value: string): Local {
  const type = fullType
    .replace(/[\p{L}\p{N}_]+::|\{\{closure\}\}::|'_, |<'_>/gu, '')
    .replaceAll('{{closure}}', '{closure}');
  return { name, type, value: value || type };
}
