import { structuredPatch } from 'diff';
import { sameContent } from '../content/content.ts';
import { startDeadline, within } from '../text/diffing.ts';
import { differingLines } from '../text/narrowing.ts';
import { clip, lineAt } from '../text/text.ts';
import { changesBetween } from './compare.ts';
import type { FileView, ProjectView } from './view.ts';

const MAX_DIFF_LENGTH = 12_000;
/** More would not fit, and finding them would take the time of the other files. */
const MAX_CHANGED_LINES = 1000;
const MAX_SHOWN_FILES = 100;
const CONTEXT_LINES = 2;
const NOT_SHOWN = '[diff not shown: read the file]\n';

interface Section {
  header: string;
  body: string;
}

/** What changed, as a unified diff of at most about `maxLength` characters. It says where it was cut. */
export function diffViews(before: ProjectView, after: ProjectView, maxLength = MAX_DIFF_LENGTH): string {
  if (before.forgotten) return '[no diff: this client does not remember the earlier revision]\n';
  const deadline = startDeadline();
  const sections: Section[] = [];
  const note = (line: string): number => sections.push({ header: `${line}\n`, body: '' });
  for (const key of ['name', 'entryFile', 'edition'] as const) {
    if (before[key] !== after[key]) note(`${key}: ${JSON.stringify(before[key])} -> ${JSON.stringify(after[key])}`);
  }
  const changes = changesBetween(before, after);
  for (const [index, change] of changes.entries()) {
    const { id, kind, path, from, before: old, after: file } = change;
    if (!file) note(`purged ${path}`);
    else if (kind === 'deleted') note(`deleted ${from ?? path} (in recovery as ${id})`);
    else if (file.deleted) note(`edited in recovery ${path} (${id})`);
    else {
      const was = old?.deleted ? undefined : old;
      if (was && from) note(`renamed ${from} -> ${path}`);
      if (file.executable !== (was?.executable ?? false)) note(`${file.executable ? '+x' : '-x'} ${path}`);
      if (was && sameContent(was, file)) continue;
      const header = `--- ${was ? `a/${was.path}` : '/dev/null'}\n+++ b/${path}\n`;
      sections.push({ header, body: index < MAX_SHOWN_FILES ? hunks(was, file, deadline) : NOT_SHOWN });
    }
  }
  return fit(sections, maxLength);
}

/** The contents to load before calling `diffViews`. */
export function contentsOfDiff(before: ProjectView, after: ProjectView): FileView[] {
  return changesBetween(before, after)
    .slice(0, MAX_SHOWN_FILES)
    .filter(({ before, after }) => after && !after.deleted && !after.binary && before?.hash !== after.hash)
    .flatMap(({ before, after }) => [before ?? [], after ?? []].flat());
}

/** The part that differs, with its context, so that the cost of a diff does not follow the size of the file. */
function excerpts(before: string, after: string): { before: string; after: string; skippedLines: number } {
  const { from, to, text } = differingLines(before, after);
  let [start, end] = [from, to];
  for (let line = 0; line < CONTEXT_LINES; line++) {
    start = before.slice(0, Math.max(0, start - 1)).lastIndexOf('\n') + 1;
    end = before.indexOf('\n', end) + 1 || before.length;
  }
  return {
    before: before.slice(start, end),
    after: before.slice(start, from) + text + before.slice(to, end),
    skippedLines: lineAt(before, start) - 1,
  };
}

function hunks(old: FileView | undefined, file: FileView, deadline: number): string {
  if (file.binary || old?.binary) return `[binary, ${file.bytes} bytes]\n`;
  if (!file.loaded || old?.loaded === false) return NOT_SHOWN;
  if (file.text === old?.text) return '[only line ends or the byte order mark differ]\n';
  const { before, after, skippedLines } = excerpts(old?.text ?? '', file.text);
  const patch = within(deadline, (bound) =>
    structuredPatch('', '', before, after, '', '', {
      context: CONTEXT_LINES,
      maxEditLength: MAX_CHANGED_LINES,
      ...bound,
    }),
  );
  if (!patch) return '[diff cut: too many changes to list; read the file]\n';
  const range = (start: number, lines: number): string =>
    `${skippedLines + (lines === 0 ? start - 1 : start)},${lines}`;
  return patch.hunks
    .map(({ oldStart, oldLines, newStart, newLines, lines }) => {
      return `@@ -${range(oldStart, oldLines)} +${range(newStart, newLines)} @@\n${lines.join('\n')}\n`;
    })
    .join('');
}

/** Shares the space out from the smallest section up, so that one rewritten file does not hide the others. */
function fit(sections: Section[], maxLength: number): string {
  let room = maxLength - sections.reduce((sum, { header }) => sum + header.length, 0);
  if (room < 0) return cut(sections.map(({ header }) => header).join(''), maxLength, 'see the status');
  for (const [index, section] of sections.toSorted((a, b) => a.body.length - b.body.length).entries()) {
    section.body = cut(section.body, Math.max(0, Math.floor(room / (sections.length - index))), 'read the file');
    room -= section.body.length;
  }
  return sections.map(({ header, body }) => header + body).join('');
}

function cut(text: string, length: number, remedy: string): string {
  if (text.length <= length) return text;
  const start = clip(text, length);
  return `${start.slice(0, start.lastIndexOf('\n') + 1)}[diff cut: ${remedy} for the rest]\n`;
}
