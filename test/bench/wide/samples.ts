import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { readFolder } from '@crabrix/folder';
import { decodeText } from '@crabrix/project';
import { DEFAULT_LIMITS } from '@crabrix/protocol';
import { rustSource, seeded } from '../inputs.ts';

export interface Sample {
  title: string;
  files: Record<string, string>;
  entryFile: string;
  edition: string;
  /** The file that a `Script` edits. */
  edited: string;
}

const PLACES = 40;

export const STEPS = 15;
export const PROBE_START = '    let mut probe = 0u64;';
export const PROBE_OUTPUT = `${STEPS}\n`;
/** Found once in any sample. */
export const NEEDLE = 'probe_needle';
export const UNTIDY = 'probe/untidy.rs';
/** Small files that no row has edited yet. */
export const SPARES = Array.from({ length: STEPS }, (_, n) => `probe/spares/spare_${n}.rs`);

const MANIFEST = `[package]
name = "probe"
version = "0.1.0"
edition = "2021"
build = false
autolib = false
autobins = false
autotests = false
autoexamples = false
autobenches = false

[[bin]]
name = "probe"
path = "probe/main.rs"
`;

const MAIN = `#![allow(dead_code)]

#[rustfmt::skip]
mod part;
mod untidy;

fn main() {
${PROBE_START}
${'    probe += 1;\n'.repeat(STEPS)}    println!("{probe}");
    if std::env::args().len() > 1 {
        let mut line = String::new();
        std::io::stdin().read_line(&mut line).unwrap();
        print!("{line}");
    }
}

#[test]
fn ${NEEDLE}() {}
`;

/**
 * Every sample has the same small crate in place of its own root, and the rows work on that crate. The work is then
 * the same in all samples, so a row that grows with the sample shows a cost that it need not have.
 */
function withProbe(title: string, others: Record<string, string>, seed: number): Sample {
  const files = {
    ...others,
    ...Object.fromEntries(SPARES.map((path, n) => [path, rustSource(1024, seed + n)])),
    'Cargo.toml': MANIFEST,
    'probe/main.rs': MAIN,
    'probe/part.rs': rustSource(4096, seed),
    [UNTIDY]: 'fn tidy() {}\n',
  };
  return { title, files, entryFile: 'probe/main.rs', edition: '2021', edited: 'probe/part.rs' };
}

export function tiny(seed: number): Sample {
  return withProbe('tiny', {}, seed);
}

/** 2,000 files and 20 MB. */
export function large(seed: number): Sample {
  const path = (n: number): string => `crates/crate_${n % 40}/src/part_${n}.rs`;
  const files = Array.from({ length: 2000 }, (_, n) => [path(n), rustSource(10_000, seed + n)]);
  return withProbe('large', Object.fromEntries(files), seed);
}

/** A project's text files, less the hidden ones, which `share` sends only from a Git checkout. */
export async function fromFolder(folder: string, seed: number): Promise<Sample> {
  const { files } = await readFolder(folder, { limits: DEFAULT_LIMITS });
  const texts = Object.keys(files)
    .filter((path) => !/(^|\/)\.|^Cargo\.lock$/.test(path))
    .map((path) => [path, decodeText(readFileSync(join(folder, path)))?.text]);
  return withProbe(basename(resolve(folder)), Object.fromEntries(texts.filter(([, text]) => text)), seed);
}

/** One-line edits to one file, and the files as they should be afterwards. */
export class Script {
  readonly files: Record<string, string>;
  readonly path: string;
  readonly #lines: string[];
  readonly #random: (below: number) => number;
  #count = 0;
  #place = 0;

  constructor({ files, edited }: Pick<Sample, 'files' | 'edited'>, seed: number) {
    this.files = { ...files };
    this.path = edited;
    const text = files[this.path]!;
    const heads = text.match(/^.*\bfn .*\{\n/gm) ?? [];
    const stride = Math.ceil(heads.length / PLACES);
    this.#lines = heads.filter((line, n) => n % stride === 0 && text.indexOf(line) === text.lastIndexOf(line));
    assert(this.#lines.length > 1, `${edited} has too few functions to edit.`);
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
