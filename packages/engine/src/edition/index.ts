import { embeddedNames } from '../debug/syntax.ts';
import { type RustcDiagnostic, wording } from '../diagnostics.ts';
import { Edits, REFUSAL, refusal } from './edits.ts';
import { definitionsIn } from './macros.ts';
import { addPrelude, USES_BOXED_SLICES, USES_PRELUDE } from './prelude.ts';
import { Restorer } from './restore.ts';
import { rewrite } from './rewrite.ts';
import { type Node, parseTree, placeForItem, walk } from './tree.ts';

export interface CrateSources {
  /** By path. Files that the crate does not use do no harm. */
  sources: Record<string, string>;
  root: string;
  edition: string;
}

export interface RewrittenCrate {
  /** The files that changed, to be compiled in place of the originals. Every line keeps its number. */
  sources: Record<string, string>;
  /** For the compiler. */
  args: string[];
  /** A diagnostic as it applies to the given text, or undefined if a current compiler would not give it. */
  restore(diagnostic: RustcDiagnostic): RustcDiagnostic | undefined;
  /** If this error comes from what could not be rewritten, and not from the program, why. */
  unsupported(diagnostic: RustcDiagnostic): string | undefined;
}

const NEXT_STEP = 'Run this on a participant who has Cargo.';

/** Rewrites a crate so that the wasm engine's older compiler gives it the meaning that a current one does. */
export function rewriteCrate({ sources, root, edition }: CrateSources): RewrittenCrate {
  const files = Object.entries(sources)
    .filter(([path]) => path.endsWith('.rs') || path === root)
    .map(([path, text]) => ({ path, text, tree: parseTree(text), edits: new Edits() }));
  const uses = (pattern: RegExp) => files.some(({ text }) => pattern.test(text));
  const main = files.find(({ path }) => path === root);
  const embedded = embeddedNames(Object.values(sources));
  const isEmbedded = (path: string) => embedded.includes(path.split('/').pop() ?? '');
  const boxes = uses(USES_BOXED_SLICES);
  const prelude =
    !!main && !isEmbedded(root) && (boxes || uses(USES_PRELUDE)) && addPrelude(main.tree, edition, main.edits);
  const is2024 = edition === '2024';
  const dropping = new Set(files.flatMap(({ text }) => text.match(/(?<=\bDrop\s+for\s+)\w+/g) ?? []));
  const crate = {
    is2024,
    dropping,
    definitions: definitionsIn(files.map(({ tree }) => tree)),
    adaptsLoops: prelude === 'std' && boxes,
  };

  const rewritten: Record<string, string> = {};
  for (const { path, text, tree, edits } of files) {
    rewrite(tree, crate, edits);
    if (is2024) refuseUnread(tree, edits);
    if (edits.count === 0) continue;
    // A file that is embedded as data must stay as it is. That is right unless it is also compiled.
    const stem = /(\w+)(\/mod)?\.rs$/.exec(path)?.[1];
    if (isEmbedded(path) && path !== root && !uses(new RegExp(`\\bmod\\s+${stem}\\s*;`))) continue;
    if (isEmbedded(path))
      edits.insert(tree.children.at(-1)?.to ?? 0, refusal('a module that is also included as data'));
    rewritten[path] = edits.apply(text);
  }

  const restorer = new Restorer(rewritten);
  let hasErrors = false;
  return {
    sources: rewritten,
    args: [
      // A line that rustc shortens could lose the comments that mark what was added.
      '--diagnostic-width=100000',
      ...(prelude ? ['-Zcrate-attr=feature(prelude_import,prelude_2024)', '-Ainternal_features'] : []),
      ...(is2024 ? ['-Zcrate-attr=feature(never_type_fallback)'] : []),
    ],
    restore(diagnostic) {
      if (isOutdated(diagnostic) || (hasErrors && diagnostic.message.startsWith(REFUSAL + UNREAD))) return undefined;
      hasErrors ||= diagnostic.level === 'error';
      return restorer.diagnostic(diagnostic);
    },
    unsupported(diagnostic) {
      const what = shortcoming(diagnostic, uses);
      return what && `${REFUSAL}${what}. ${NEXT_STEP}`;
    },
  };
}

const UNREAD = 'the syntax on line';

/** Code that did not parse here was not rewritten. Mostly the compiler rejects it too, and that error comes first. */
function refuseUnread(file: Node, edits: Edits): void {
  if (!file.broken) return;
  const unread = [...walk(file)].findLast(({ hasError, parent }) => hasError && (parent?.broken ?? true));
  const place = placeForItem(file) ?? (/^\s*(#!|\/[/*]!)|^\ufeff/m.test(file.text) ? undefined : 0);
  const line = file.text.slice(0, unread?.from).split('\n').length;
  if (place !== undefined) edits.insert(place, refusal(`${UNREAD} ${line}`));
}

/** Setting the environment became unsafe with edition 2024. */
function isOutdated({ level, code, rendered }: RustcDiagnostic): boolean {
  return level === 'warning' && code?.code === 'unused_unsafe' && /\b(set|remove)_var\b/.test(rendered ?? '');
}

const BORROW_ERROR = /^E0(499|502|503|505|506|515|521|597|621|700|713|716)$/;

function shortcoming(diagnostic: RustcDiagnostic, uses: (pattern: RegExp) => boolean): string | undefined {
  const { message, code } = diagnostic;
  if (message.startsWith(REFUSAL)) return message.slice(REFUSAL.length);
  if (code?.code === 'E0796' && uses(/\b(allow|expect|warn)\s*\([^)]*\bstatic_mut_refs\b/)) {
    return 'a reference to a `static mut`. `&*&raw const NAME` works in both';
  }
  if (/^`(&(mut )?)?(Box<\[.*\]>|\[.*\])` is not an iterator/.test(message) && /Box<\[/.test(wording(diagnostic))) {
    return 'a boxed slice that is passed as an iterator. `.into_vec()` or `.iter()` works in both';
  }
  const borrows = BORROW_ERROR.test(code?.code ?? '') || message.startsWith('lifetime may not live');
  if (borrows && uses(/\+\s*use\s*</)) return '`use<…>`, so this error about a borrow may not be real';
  return undefined;
}
