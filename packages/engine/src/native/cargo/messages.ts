import { isSummary, MAX_LINE, type RustcDiagnostic, TOO_LONG } from '../../diagnostics.ts';

const NEWLINE = 10;

/** Reads the lines of `--message-format=json` on Cargo's stdout. After the last of them, the stream is the program's. */
export class CargoMessages {
  /** Set once the build has finished. */
  succeeded?: boolean;
  readonly #emit: (diagnostic: RustcDiagnostic) => void;
  readonly #absolute: string;
  #line = Buffer.alloc(0);

  /** `root` is the project's folder as Cargo sees it, with its separator. */
  constructor(root: string, emit: (diagnostic: RustcDiagnostic) => void) {
    this.#emit = emit;
    this.#absolute = `"file_name":${JSON.stringify(root).slice(0, -1)}`;
  }

  /** Returns what follows the end of the build, once that has come. */
  write(bytes: Buffer): Buffer | undefined {
    let rest = bytes;
    while (this.succeeded === undefined) {
      const end = rest.indexOf(NEWLINE);
      if (this.#line.length < MAX_LINE)
        this.#line = Buffer.concat([this.#line, end < 0 ? rest : rest.subarray(0, end)]);
      if (end < 0) return undefined;
      this.#read(this.#line.toString());
      [this.#line, rest] = [Buffer.alloc(0), rest.subarray(end + 1)];
    }
    return rest;
  }

  /** A procedural macro can print here too, and need not end its line. */
  #read(line: string): void {
    const finished = /\{"reason":"build-finished","success":(true|false)\}\r?$/.exec(line.slice(-64));
    const start = line.indexOf('{"reason":"compiler-message"');
    if (finished) this.succeeded = finished[1] === 'true';
    else if (start >= 0) {
      try {
        const { message } = JSON.parse(line.slice(start).replaceAll(this.#absolute, '"file_name":"'));
        if (!isSummary(message)) this.#emit(message);
      } catch {
        if (line.length >= MAX_LINE / 4) this.#emit(TOO_LONG);
      }
    }
  }
}
