import { projectSpan, type RustcDiagnostic, type RustcSpan } from '../diagnostics.ts';
import { additionsIn, originalOffset, withoutAdditions } from './edits.ts';
import type { Range } from './tree.ts';

/** What the compiler says of an `if let` that became a match, and what it would have said. */
const REWORDINGS: [RegExp, string][] = [
  [/`match` arms have incompatible types/g, '`if` and `else` have incompatible types'],
  [/`if let` guard pattern/g, '`if let` pattern'],
  [/so the guard is useless/g, 'so the `if let` is useless'],
  [/removing the guard and adding a `let` inside the match arm/g, 'replacing the `if let` with a `let`'],
];

/** The start of a line under a line of code, up to its label. */
const MARKS = /^ *\|[ |^~+_/-]*/;

const DOUBLE_WIDTH = /[\p{Emoji_Presentation}\p{sc=Han}\p{sc=Hangul}\u3000-\u30ff\uff01-\uff60]/gu;

/** The way back from the rewritten files to those that were given. */
export class Restorer {
  readonly #sources: Record<string, string>;
  readonly #lines = new Map<string, string[]>();

  constructor(rewritten: Record<string, string>) {
    this.#sources = rewritten;
  }

  diagnostic(diagnostic: RustcDiagnostic): RustcDiagnostic {
    const restored = this.#restore(diagnostic);
    const becameMatch = diagnostic.spans.some((span) => /match\(\)\{_\/\*/.test(this.#above(span)));
    if (!becameMatch || !REWORDINGS.some(([pattern]) => diagnostic.message.match(pattern))) return restored;
    const reword = (text: string) => REWORDINGS.reduce((result, each) => result.replace(...each), text);
    return { ...restored, message: reword(restored.message), rendered: restored.rendered && reword(restored.rendered) };
  }

  /** Puts back the column of each `path:line:column` that follows one of these openings. */
  places(text: string, opening: string): string {
    return text.replace(new RegExp(`(?<=${opening})([^\\n:[]+):(\\d+):(\\d+)`, 'g'), (_, path, line, column) => {
      return `${path}:${line}:${this.#column(path, Number(line), Number(column))}`;
    });
  }

  #restore(diagnostic: RustcDiagnostic): RustcDiagnostic {
    const { message, spans, children, rendered } = diagnostic;
    return {
      ...diagnostic,
      message: withoutAdditions(message),
      spans: spans.map((span) => this.#span(span)),
      children: children.map((each) => this.#restore(each)),
      rendered: rendered && restoreExcerpts(this.places(rendered, '--> |::: | at |@')),
    };
  }

  #span(span: RustcSpan): RustcSpan {
    const { file_name: path, expansion } = span;
    return {
      ...span,
      column_start: this.#column(path, span.line_start, span.column_start),
      column_end: this.#column(path, span.line_end, span.column_end),
      expansion: expansion && { ...expansion, span: this.#span(expansion.span) },
    };
  }

  /** A span's first line with the one before, where the opening of a rewritten statement goes. */
  #above({ file_name: path, line_start: line }: RustcSpan): string {
    return this.#line(path, line - 1) + this.#line(path, line);
  }

  #column(path: string, line: number, column: number): number {
    return originalOffset(additionsIn(this.#line(path, line)), column - 1) + 1;
  }

  #line(name: string, line: number): string {
    const path = projectSpan({ file_name: name } as RustcSpan, this.#sources)?.file_name;
    if (path === undefined) return '';
    if (!this.#lines.has(path)) this.#lines.set(path, this.#sources[path]?.split('\n') ?? []);
    return this.#lines.get(path)?.[line - 1] ?? '';
  }
}

/** Passes output on at once, but for the place of a panic, which comes in pieces. Called with nothing, it flushes. */
export function restoringStream(
  restore: (lines: string) => string,
  write: (bytes: Uint8Array) => void,
): (bytes?: Uint8Array) => void {
  const decoder = new TextDecoder('utf-8', { ignoreBOM: true });
  let held = '';
  return (bytes) => {
    const text = held + decoder.decode(bytes, { stream: !!bytes });
    held = (bytes && /' panicked at [^\n]{0,500}$/.exec(text)?.[0]) || '';
    if (text !== held) write(new TextEncoder().encode(restore(text.slice(0, text.length - held.length))));
  };
}

/** Takes the added code out of rustc's excerpts, and the same columns out of the marks under each line. */
function restoreExcerpts(rendered: string): string {
  let additions: Range[] = [];
  const lines = rendered.split('\n').flatMap((line) => {
    if (!MARKS.test(line)) additions = additionsIn(line.replace(DOUBLE_WIDTH, '..'));
    else if (additions.length > 0) {
      return lowerInnerLabels(line).map((each) => each.replace(MARKS, (marks) => restoreMarks(marks, additions)));
    }
    return line;
  });
  return withoutAdditions(lines.join('\n'));
}

/** A label may have fitted between two marks only because of added code. It gets a line of its own. */
function lowerInnerLabels(line: string): string[] {
  const [, before = '', marks, label, rest] = /^([ |_^-]*?)([-^]+) ([\w`].*?)( +[-^]+(?: .*)?)$/.exec(line) ?? [];
  if (!label) return [line];
  const lowered = before.replace(/[_^-]/g, ' ') + label;
  return [...lowerInnerLabels(`${before}${marks} ${' '.repeat(label.length)}${rest}`), lowered];
}

function restoreMarks(marks: string, additions: Range[]): string {
  const restored: string[] = [];
  for (const [offset, mark] of [...marks].entries()) {
    const place = originalOffset(additions, offset);
    // A mark under added code moves to where that code was.
    if (
      place < originalOffset(additions, offset + 1)
        ? !/[|^-]/.test(restored[place] ?? '')
        : /[|^-]/.test(mark) && marks[offset - 1] !== mark
    ) {
      restored[place] = mark;
    }
  }
  const text = restored.join('');
  return /[|^~+-] $/.test(marks) && !text.endsWith(' ') ? `${text} ` : text;
}
