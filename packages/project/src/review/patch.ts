import { CrabrixError } from '@crabrix/protocol';
import { type Content, sameContent } from '../content/content.ts';
import type { FileView, ProjectView } from '../document/view.ts';
import { isCargoConfig, isToolchainFile } from '../folder/cargo-config.ts';
import { planSave } from '../folder/save.ts';
import { compare, quote } from '../paths/path.ts';
import { isSameSide, type Side, sideOf, sinceStart } from './differences.ts';
import { literal, objectId } from './git-binary.ts';
import { type Hunk, hunksOf } from './hunks.ts';

export interface Patch {
  /** Empty when nothing has changed. */
  text: string;
  files: number;
  /** For the person: what the patch leaves out, or puts under another name. */
  notes: string[];
}

/** What to load before `patchOf`. */
export function contentsOfPatch(view: ProjectView): Content[] {
  const settings = view.files.filter(({ path }) => isCargoConfig(path) || isToolchainFile(path));
  const sides = sinceStart(view).flatMap(({ before, after }) => [before?.content ?? [], after?.content ?? []].flat());
  return [...settings, ...sides];
}

/** The room's changes for `git apply`, which turns the folder that was shared into what `save` writes. */
export async function patchOf(view: ProjectView): Promise<Patch> {
  if (!view.knowsStart) {
    throw new CrabrixError('OPERATION_FAILED', 'Crabrix 0.1.0 made this room, and did not keep what it began with.', {
      action: 'Save the room, and compare that folder with yours.',
    });
  }
  const { after, notes } = placed(view);
  const before = new Map(
    [...view.files, ...view.recovery].flatMap(({ original }) => (original ? [[original.path, original]] : [])),
  );
  // By path, so that files which swap or take over paths need no order. A move into a free path stays a move.
  const pairs = new Map<string, [Side | undefined, Side | undefined]>();
  for (const [path, side] of before) pairs.set(path, [side, after.get(path)?.side]);
  for (const [path, { side, from }] of after) {
    if (before.has(path)) continue;
    const source = from === undefined || after.has(from) ? undefined : pairs.get(from);
    if (source && !source[1]) source[1] = side;
    else pairs.set(path, [undefined, side]);
  }
  const changed = [...pairs].sort(([a], [b]) => compare(a, b)).filter(([, pair]) => !isSameSide(...pair));
  const sections = await Promise.all(changed.map(([, pair]) => section(...pair)));
  for (const { path } of view.purged) {
    notes.push(`${quote(path)} was purged, and a patch cannot delete what it cannot quote. Delete that file first.`);
  }
  return { text: sections.join(''), files: sections.length, notes };
}

/** Where `save` puts each file. What it sets aside in a folder that nobody has changed is the owner's own, and stays. */
function placed(view: ProjectView): { after: Map<string, { side: Side; from?: string }>; notes: string[] } {
  const changed = sinceStart(view).filter(({ after }) => after);
  const isNear = ({ path }: FileView): boolean =>
    changed.some((other) => other.path.startsWith(path.slice(0, path.lastIndexOf('/') + 1)));
  const after = new Map<string, { side: Side; from?: string }>();
  const notes: string[] = [];
  for (const { path: planned, file } of planSave(view.files).files) {
    const path = planned !== file.path && isNear(file) ? planned : file.path;
    if (path !== file.path) notes.push(`${quote(file.path)} is named ${quote(path)}, since it could run a command.`);
    after.set(path, { side: { ...(sideOf(file) as Side), path }, from: file.original?.path });
  }
  return { after, notes };
}

const modeOf = ({ executable }: Side): string => (executable ? '100755' : '100644');

/** A path holds no quote, backslash or control character, so quoting it needs no escapes. */
const named = (path: string): string => (path.includes(' ') ? `"${path}"` : path);

async function section(before: Side | undefined, after: Side | undefined): Promise<string> {
  const [from, to] = [(before ?? after) as Side, (after ?? before) as Side];
  const head = [`diff --git ${named(`a/${from.path}`)} ${named(`b/${to.path}`)}`];
  if (!before) head.push(`new file mode ${modeOf(to)}`);
  else if (!after) head.push(`deleted file mode ${modeOf(from)}`);
  else if (from.executable !== to.executable) head.push(`old mode ${modeOf(from)}`, `new mode ${modeOf(to)}`);
  if (from.path !== to.path) head.push(`rename from ${named(from.path)}`, `rename to ${named(to.path)}`);
  if (before && after && sameContent(before.content, after.content)) return `${head.join('\n')}\n`;

  const [old, fresh] = [before?.content.data(), after?.content.data()];
  if (from.content.binary || to.content.binary) {
    head.push(`index ${await objectId(old)}..${await objectId(fresh)}`, 'GIT binary patch');
    return `${head.join('\n')}\n${await literal(fresh)}${await literal(old)}`;
  }
  // The bytes themselves, since Git matches line ends and byte order marks like any other.
  const raw = new TextDecoder('utf-8', { ignoreBOM: true });
  const hunks = hunksOf(raw.decode(old), raw.decode(fresh));
  if (hunks.length > 0) {
    head.push(
      `--- ${before ? named(`a/${from.path}`) : '/dev/null'}`,
      `+++ ${after ? named(`b/${to.path}`) : '/dev/null'}`,
    );
  }
  return `${head.join('\n')}\n${hunks.map(hunkText).join('')}`;
}

function hunkText({ oldOffset, newOffset, lines }: Hunk): string {
  const range = (offset: number, without: string): string => {
    const count = lines.filter(({ mark }) => mark !== without).length;
    return `${offset + Math.min(1, count)},${count}`;
  };
  const body = lines.map(
    ({ mark, text }) => mark + text + (text.endsWith('\n') ? '' : '\n\\ No newline at end of file\n'),
  );
  return `@@ -${range(oldOffset, '+')} +${range(newOffset, '-')} @@\n${body.join('')}`;
}
