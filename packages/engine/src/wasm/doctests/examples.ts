import { parser } from '@lezer/markdown';
import { readDocumentation } from './documentation.ts';

export interface Flags {
  ignore: boolean;
  shouldPanic: boolean;
  noRun: boolean;
  compileFail: boolean;
  testHarness: boolean;
  edition?: string;
}

/** A block of Rust in documentation, which rustdoc makes a test. */
export interface Example extends Flags {
  item: string;
  code: string;
  path: string;
  /** Of the opening fence. */
  line: number;
}

type Block = Omit<Example, 'item' | 'path'>;

/** Rustdoc's reading of what follows a fence. Undefined for a block that is not Rust. */
function readFlags(info: string): Flags | undefined {
  const flags: Flags = { ignore: false, shouldPanic: false, noRun: false, compileFail: false, testHarness: false };
  const names = {
    ignore: 'ignore',
    should_panic: 'shouldPanic',
    no_run: 'noRun',
    compile_fail: 'compileFail',
    test_harness: 'testHarness',
  } as const;
  let [isRust, isOther] = [false, false];
  for (const tag of info.replace(/\{[^}]*\}|\([^)]*\)/g, ' ').match(/[^\s,]+/g) ?? []) {
    if (tag === 'custom') return undefined;
    if (tag === 'rust') isRust = true;
    else if (Object.hasOwn(names, tag) || tag === 'standalone_crate') {
      if (tag !== 'standalone_crate') flags[names[tag as keyof typeof names]] = true;
      isRust ||= !isOther;
    } else if (tag.startsWith('ignore-'))
      flags.ignore ||= 'x86_64-unknown-linux-gnu'.includes(tag.slice('ignore-'.length));
    else if (/^edition\d{4}$/.test(tag)) flags.edition = tag.slice(-4);
    else isOther = true;
  }
  return isRust || !isOther ? flags : undefined;
}

/** `line` counts from 0 in the Markdown. */
function readBlocks(markdown: string): Block[] {
  const blocks: Block[] = [];
  if (!/```|~~~| {4}|\t/.test(markdown)) return blocks;
  const textOf = ({ from, to }: { from: number; to: number }) => markdown.slice(from, to);
  parser.parse(markdown).iterate({
    enter({ name, node, from }) {
      if (name !== 'FencedCode' && name !== 'CodeBlock') return;
      const flags = readFlags(node.getChildren('CodeInfo').map(textOf).join(' '));
      const code = node.getChildren('CodeText').map(textOf).join('');
      if (flags) blocks.push({ ...flags, code, line: countLines(markdown, from) });
    },
  });
  return blocks;
}

function countLines(text: string, end: number): number {
  return text.slice(0, end).split('\n').length - 1;
}

function examplesIn(path: string, text: string, inMacros: boolean): Example[] {
  if (!path.endsWith('.rs'))
    return readBlocks(text).map((block) => ({ ...block, item: '', path, line: block.line + 1 }));
  return readDocumentation(text, inMacros).flatMap(({ item, lines, origins }) =>
    readBlocks(lines.join('\n')).map((block) => {
      const { offset = 0, below = 0 } = origins[block.line] ?? {};
      return { ...block, item, path, line: inMacros ? countLines(text, offset) + below + 1 : 1 };
    }),
  );
}

/**
 * The examples of a crate as the compiler expanded it, where `cfg`, macros and included files have had their say.
 * That text has no places, so each example gets that of the same code in the `files` that it came from.
 */
export function findExamples(expanded: string, root: string, files: Record<string, string>): Example[] {
  const keyOf = ({ code }: Example) => code.replace(/\s+/g, '');
  const written = new Map<string, Example[]>();
  for (const [path, text] of Object.entries(files)) {
    for (const example of examplesIn(path, text, true))
      written.set(keyOf(example), [...(written.get(keyOf(example)) ?? []), example]);
  }
  const taken = new Set<Example>();
  return examplesIn('expanded.rs', expanded, false).map((example) => {
    const same = written.get(keyOf(example)) ?? [];
    const free = same.filter((each) => !taken.has(each));
    const place = free.find(({ item }) => item && example.item.endsWith(item)) ?? free[0] ?? same[0];
    if (place) taken.add(place);
    return { ...example, path: place?.path ?? root, line: place?.line ?? 1 };
  });
}
