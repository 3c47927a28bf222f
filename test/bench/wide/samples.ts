import { DEFAULT_LIMITS, type Limits } from '@crabrix/protocol';
import { readFolder } from '../../../packages/cli/src/disk/read-folder.ts';
import { rustSource, seeded } from '../inputs.ts';

export interface Sample {
  title: string;
  /** How many times the default limits its relay allows. */
  scale: number;
  files: Record<string, string>;
  entryFile: string;
  edition: string;
}

/** Left free in each file for the edits. */
const SLACK = 512;
const PLACES = 40;

export const STEPS = 15;
export const PROBE_START = 'let mut probe = 0u64;';
export const PROBE_OUTPUT = `${STEPS}\n`;
/** Put first in `main`, so that any program gives a known output and has lines to step over. */
const PROBE = [PROBE_START, ...Array(STEPS).fill('probe += 1;'), 'println!("{probe}");', 'std::process::exit(0);'];

export function limitsAt(scale: number): Partial<Limits> {
  const names = ['maxFiles', 'maxFileBytes', 'maxProjectBytes', 'maxRoomBytes'] as const;
  return Object.fromEntries(names.map((name) => [name, DEFAULT_LIMITS[name] * scale]));
}

function withProbe(root: string): string {
  const main = /^fn main\(.*\{\n/m;
  const program = main.test(root) ? root : `${root.replace(/^#!\[no_std\]$/m, '')}\nfn main() {\n}\n`;
  return program.replace(main, (line) => `#[allow(unreachable_code)]\n${line}${PROBE.join('\n')}\n`);
}

/** All of the modules are compiled. */
function madeUp(title: string, scale: number, sizes: number[], seed: number): Sample {
  const files = Object.fromEntries(sizes.map((bytes, n) => [`src/part_${n}.rs`, rustSource(bytes, seed + n)]));
  files['src/main.rs'] = withProbe(`#![allow(dead_code)]\n${sizes.map((_, n) => `mod part_${n};\n`).join('')}`);
  return { title, scale, files, entryFile: 'src/main.rs', edition: '2021' };
}

export function tiny(seed: number): Sample {
  return madeUp('tiny', 1, [1024], seed);
}

/** As many files and bytes as the limits allow, one file as large as they allow. */
export function filled(title: string, scale: number, seed: number): Sample {
  const { maxFiles, maxFileBytes, maxProjectBytes } = limitsAt(scale) as Limits;
  const each = (maxProjectBytes - maxFileBytes - SLACK * 2) / (maxFiles - 2);
  return madeUp(title, scale, [maxFileBytes - SLACK, ...Array(maxFiles - 2).fill(each)], seed);
}

/** A Cargo project with no dependencies. A library is given a `main`. */
export async function fromFolder(folder: string): Promise<Sample> {
  const limits = { ...DEFAULT_LIMITS, ...limitsAt(10) };
  const { files, entryFile, edition } = await readFolder(folder, { limits, sourceOnly: true });
  files[entryFile!] = withProbe(files[entryFile!]!);
  return { title: 'given', scale: 10, files, entryFile: entryFile!, edition: edition ?? '2021' };
}

/** One-line edits to the sample's largest module, and the files as they should be afterwards. */
export class Script {
  readonly files: Record<string, string>;
  readonly path: string;
  readonly #lines: string[];
  readonly #random: (below: number) => number;
  #count = 0;
  #place = 0;

  constructor({ files, entryFile }: Sample, seed: number) {
    this.files = { ...files };
    const paths = Object.keys(files).filter((path) => path.endsWith('.rs'));
    const weight = (path: string): number => (path === entryFile ? 0 : files[path]!.length);
    this.path = paths.toSorted((a, b) => weight(b) - weight(a))[0]!;
    const text = files[this.path]!;
    const heads = text.match(/^.*\bfn .*\{\n/gm) ?? [];
    const stride = Math.ceil(heads.length / PLACES);
    this.#lines = heads.filter((line, n) => n % stride === 0 && text.indexOf(line) === text.lastIndexOf(line));
    this.#random = seeded(seed);
  }

  /** A line that occurs once. */
  get line(): string {
    return this.#lines.at(-1)!;
  }

  next(): { path: string; edits: { oldText: string; newText: string }[] }[] {
    // Never the same line twice running, so that two editors' edits can merge.
    const place = (this.#place + 1 + this.#random(this.#lines.length - 1)) % this.#lines.length;
    this.#place = place;
    const oldText = this.#lines[place]!;
    const newText = oldText.replace(/( \/\/ \d+)?\n/, ` // ${++this.#count}\n`);
    this.#lines[place] = newText;
    this.files[this.path] = this.files[this.path]!.replace(oldText, () => newText);
    return [{ path: this.path, edits: [{ oldText, newText }] }];
  }
}
