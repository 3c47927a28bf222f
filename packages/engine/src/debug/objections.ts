import { projectSpan, type RustcDiagnostic, type RustcSpan } from '../diagnostics.ts';
import type { Capture, Checkpoint, InstrumentedFile } from './instrumented-file.ts';
import type { Body } from './survey.ts';

/** Using a value that was moved, or that has none yet. */
const NO_VALUE = ['E0381', 'E0382'];

/** After this many rounds a local is given up wholly, so that the compiling ends. */
const PATIENT_ROUNDS = 6;

export interface Obstacle {
  path: string;
  line: number;
  body: Body;
}

/**
 * Only the compiler knows which locals may be read where. So checkpoints first read everything in scope, and
 * this takes out what its errors point at, round by round.
 */
export class Objections {
  /** The functions that had to do without checkpoints. */
  readonly obstacles: Obstacle[] = [];
  readonly #files: Map<string, InstrumentedFile>;
  readonly #texts: Record<string, string>;
  #rounds = 0;

  constructor(files: Map<string, InstrumentedFile>, texts: Record<string, string>) {
    this.#files = files;
    this.#texts = texts;
  }

  /** False when there is nothing left to give up. */
  concede(errors: RustcDiagnostic[]): boolean {
    this.#rounds++;
    // Other errors may be mere consequences of a capture, so they wait for a round without any.
    if (errors.filter((error) => this.#concedeCapture(error)).length > 0) return true;
    const conceded = new Set<Body>();
    for (const error of errors) this.#concedeBody(error, conceded);
    return conceded.size > 0;
  }

  #spans(error: RustcDiagnostic): RustcSpan[] {
    return [error, ...error.children].flatMap(({ spans }) =>
      spans.flatMap((span) => {
        const found = projectSpan(span, this.#texts);
        return found ? { ...found, is_primary: span.is_primary && spans === error.spans } : [];
      }),
    );
  }

  #concedeCapture(error: RustcDiagnostic): boolean {
    const captures = (primary: boolean) =>
      this.#spans(error)
        .filter((span) => span.is_primary === primary)
        .flatMap((span) => this.#files.get(span.file_name)?.captureAt(span.line_start, span.column_start) ?? []);
    const [culprit] = captures(true);
    const [laterUse] = captures(false);
    if (culprit && NO_VALUE.includes(error.code?.code ?? '')) this.#hideOnwards(culprit, culprit.checkpoint.blockEnd);
    // A borrow that lives on only because a checkpoint reads it.
    else if (laterUse && !(culprit && this.#usedAgain(laterUse))) this.#hideOnwards(laterUse, laterUse.binding.to);
    else if (culprit) this.#hideOnwards(culprit, culprit.checkpoint.from);
    return !!(culprit ?? laterUse);
  }

  #textBetween({ path, from }: Checkpoint, to: number): string {
    return this.#texts[path]?.slice(from, to) ?? '';
  }

  #usedAgain({ checkpoint, binding }: Capture): boolean {
    return new RegExp(`\\b${binding.name}\\b`).test(this.#textBetween(checkpoint, binding.to));
  }

  /** From this checkpoint to `end`, or to where the local is next assigned. */
  #hideOnwards({ checkpoint, binding }: Capture, end: number): void {
    const file = this.#files.get(checkpoint.path);
    const assigned = this.#textBetween(checkpoint, end).search(new RegExp(`(?<![\\w.*])${binding.name}\\s*=[^=>]`));
    const last = assigned < 0 ? end : checkpoint.from + assigned;
    for (const each of file?.checkpoints ?? []) {
      if (this.#rounds > PATIENT_ROUNDS || (checkpoint.from <= each.from && each.from <= last))
        file?.hide(each, binding);
    }
  }

  /** The innermost body around an error loses its locals, and if that is not enough, its checkpoints. */
  #concedeBody(error: RustcDiagnostic, conceded: Set<Body>): void {
    for (const { file_name: path, line_start: line } of this.#spans(error)) {
      const file = this.#files.get(path);
      const around = ({ body }: Checkpoint) => file && file.lineAt(body.from) <= line && line <= file.lineAt(body.to);
      const body = file?.checkpoints.filter(around).sort((a, b) => b.body.from - a.body.from)[0]?.body;
      if (!file || !body) continue;
      if (conceded.has(body)) return;
      conceded.add(body);
      const own = file.checkpoints.filter((each) => each.body === body);
      if (own.some((each) => file.captures(each).length > 0)) {
        for (const each of own) for (const binding of each.bindings) file.hide(each, binding);
      } else {
        file.checkpoints = file.checkpoints.filter((each) => each.body !== body);
        this.obstacles.push({ path, line, body });
      }
      return;
    }
  }
}
