import type { Diagnostic } from '@crabrix/runtime';

/** The parts of rustc's `--error-format=json` that are used. */
export interface RustcDiagnostic {
  level: string;
  code: { code: string } | null;
  message: string;
  spans: RustcSpan[];
  children: RustcDiagnostic[];
  rendered: string | null;
}

export interface RustcSpan {
  file_name: string;
  line_start: number;
  line_end: number;
  column_start: number;
  column_end: number;
  is_primary: boolean;
  label: string | null;
  expansion: { span: RustcSpan } | null;
}

type Files = Record<string, string>;

/** A few lines of macros can make a diagnostic of any size. */
export const MAX_LINE = 1 << 20;
const MAX_TEXT = 16_384;

export const TOO_LONG: RustcDiagnostic = {
  level: 'error',
  code: null,
  message: 'The compiler printed a diagnostic that is too long to show.',
  spans: [],
  children: [],
  rendered: null,
};

function clip(text: string): string {
  return text.length > MAX_TEXT ? `${text.slice(0, MAX_TEXT).toWellFormed()}…` : text;
}

/** Splits a compiler's stderr into diagnostics, and keeps the start of whatever else it printed. */
export class CompilerOutput {
  other = '';
  #line = '';
  readonly #decoder = new TextDecoder();
  readonly #emit: (diagnostic: RustcDiagnostic) => void;

  constructor(emit: (diagnostic: RustcDiagnostic) => void) {
    this.#emit = emit;
  }

  write(bytes: Uint8Array): void {
    const lines = this.#decoder.decode(bytes, { stream: true }).split('\n');
    lines[0] = this.#line + lines[0];
    this.#line = (lines.pop() ?? '').slice(0, MAX_LINE);
    for (const line of lines) {
      const diagnostic = line.length < MAX_LINE ? parse(line) : TOO_LONG;
      if (!diagnostic) this.other = `${this.other}${line}\n`.slice(0, 2000);
      else if (!isSummary(diagnostic)) this.#emit(diagnostic);
    }
  }
}

function parse(line: string): RustcDiagnostic | undefined {
  try {
    const value = JSON.parse(line);
    return Array.isArray(value.spans) ? value : undefined;
  } catch {
    return undefined;
  }
}

export function isSummary({ level, message, spans }: RustcDiagnostic): boolean {
  return !/^(error|warning)/.test(level) || (spans.length === 0 && /^aborting due to|warnings? emitted$/.test(message));
}

/** The place in the project that a span stands for: itself, or the call of the macro that it came from. */
export function projectSpan(span: RustcSpan | undefined, files: Files): RustcSpan | undefined {
  if (!span) return undefined;
  const path = projectPath(span.file_name, files);
  return path === undefined ? projectSpan(span.expansion?.span, files) : { ...span, file_name: path };
}

/** The file of the project that a compiler or a program means by this name, if any. */
export function projectPath(name: string, files: Files): string | undefined {
  const parts: string[] = [];
  for (const part of name.split(/[/\\]/)) {
    if (part === '..') parts.pop();
    else if (part !== '.') parts.push(part);
  }
  const path = parts.join('/');
  return Object.hasOwn(files, path) ? path : undefined;
}

/** The primary span, or failing that the first note that points into the project. */
export function mainSpan(diagnostic: RustcDiagnostic, files: Files): RustcSpan | undefined {
  return [diagnostic, ...diagnostic.children]
    .flatMap(({ spans }) => spans.filter((span) => span.is_primary))
    .map((span) => projectSpan(span, files))
    .find(Boolean);
}

export function toDiagnostic(diagnostic: RustcDiagnostic, files: Files, explanation?: string): Diagnostic {
  const span = mainSpan(diagnostic, files);
  // Nobody has a shell in the project, so advice to run a command there would mislead.
  const rendered = clip(diagnostic.rendered ?? diagnostic.message).replace(/^ *= help: .*`cargo add .*\n/gm, '');
  return {
    level: diagnostic.level === 'warning' ? 'warning' : 'error',
    code: diagnostic.code?.code ?? null,
    message: clip(diagnostic.message) + (explanation ? `. ${explanation}` : ''),
    path: span?.file_name ?? null,
    line: span?.line_start ?? null,
    column: span?.column_start ?? null,
    endLine: span?.line_end ?? null,
    endColumn: span?.column_end ?? null,
    rendered: explanation ? `${rendered.trimEnd()}\nnote: ${explanation}\n\n` : rendered,
  };
}

/** A diagnostic of the engine's own, with no excerpt of source. */
export function plainDiagnostic(
  level: Diagnostic['level'],
  message: string,
  place?: { path: string; line: number; column?: number },
): Diagnostic {
  const { path = null, line = null, column = place ? 1 : null } = place ?? {};
  const rendered = `${level}: ${message}\n${place ? ` --> ${path}:${line}:${column}\n` : ''}\n`;
  return { level, code: null, message, path, line, column, endLine: line, endColumn: column, rendered };
}

/** Everything that a diagnostic says, without the user's source. */
export function wording({ message, spans, children }: RustcDiagnostic): string {
  return [message, ...spans.map((span) => span.label ?? ''), ...children.map(wording)].join('\n');
}

const MISSING_CRATE = /(?:missing|external|unlinked|can't find) crate(?: for)? `(\w+)`|crate or module `(\w+)`/;

export function explainMissingCrate(diagnostic: RustcDiagnostic): string | undefined {
  const rule = 'without a Cargo.toml, Crabrix builds with the standard library alone';
  const text = wording(diagnostic);
  // The standard library's own dependencies, such as libc, are found but closed.
  if (text.includes('rustc_private')) return `External crates cannot be used: ${rule}.`;
  const name = MISSING_CRATE.exec(text)?.slice(1).join('');
  return (
    name &&
    `If \`${name}\` is an external crate, it cannot be used: ${rule}. ` +
      `If it is a file of this project, declare it with \`mod ${name};\`.`
  );
}
