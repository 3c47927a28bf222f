import { decodeText } from '@crabrix/project';
import { sha256, toHex } from '@crabrix/protocol';
import { structuredPatch } from 'diff';
import type { Incoming } from '../reconcile/incoming.ts';
import type { Version } from '../reconcile/state.ts';

/** A change in the room that reaches the folder only when its owner accepts it. */
export interface HeldFile {
  path: string;
  /** Why it is held, as a clause. */
  reason: string;
  /** What accepting would do to the folder, whole, as a unified diff. It is other people's text. */
  diff: string;
  /** Stands for exactly the bytes of the diff, and for the files that `reason` says to read with it. */
  hash: string;
}

const DIFF_MS = 1000;

/** A held change, with what is shown of it worked out on demand. */
export class Hold {
  readonly hash: string;

  constructor(
    readonly change: Incoming,
    readonly reason: string,
    /** `difference` is one that the folder had on joining. */
    readonly kind: 'guarded' | 'deletions' | 'difference',
    drawsIn?: string,
  ) {
    const { path, before, after, source } = change;
    const digest = (version?: Version): unknown => version && [toHex(sha256(version.data)), version.executable];
    const facts = [path, digest(before), digest(after), source?.path, digest(source?.base), drawsIn];
    this.hash = toHex(sha256(JSON.stringify(facts))).slice(0, 32);
  }

  get shown(): HeldFile {
    const { path, before, after, source } = this.change;
    const replaced = source && before ? patch(path, before, path, undefined) : '';
    const staysLocal = this.kind === 'difference' && !after;
    const diff = staysLocal
      ? `Only in this folder: ${path}\n`
      : replaced + patch(source?.path ?? path, source?.base ?? before, path, after);
    return { path, reason: this.reason, diff, hash: this.hash };
  }
}

function patch(from: string, before: Version | undefined, to: string, after: Version | undefined): string {
  const lines = [`--- ${before ? `a/${from}` : '/dev/null'}`, `+++ ${after ? `b/${to}` : '/dev/null'}`];
  if (after && after.executable !== !!before?.executable)
    lines.push(after.executable ? 'made executable' : 'no longer executable');
  const [old, next] = [before, after].map((version) => (version ? decodeText(version.data)?.text : ''));
  if (next === undefined)
    return `${[...lines, `binary, ${after?.data.length} bytes, which cannot be shown`].join('\n')}\n`;
  if (old === undefined) lines.push(`replaces ${before?.data.length} binary bytes`);
  const hunks = structuredPatch('', '', old ?? '', next, '', '', { context: 3, timeout: DIFF_MS })?.hunks;
  const body = hunks?.flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
    `@@ -${oldStart - Number(oldLines === 0)},${oldLines} +${newStart - Number(newLines === 0)},${newLines} @@`,
    ...lines,
  ]);
  // Nothing that is accepted may go unseen.
  const whole = (): string[] => ['@@ the whole new text @@', ...next.split('\n').map((line) => `+${line}`)];
  return `${[...lines, ...(body ?? whole())].join('\n')}\n`;
}
