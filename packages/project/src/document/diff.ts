import { structuredPatch } from 'diff';
import { differingLines, startDeadline, within } from '../text/splice.ts';
import { clip, lineAt } from '../text/text.ts';
import type { FileView, ProjectView } from './view.ts';

const MAX_DIFF_LENGTH = 12_000;
/** More would not fit, and finding them would take the time of the other files. */
const MAX_CHANGED_LINES = 1000;
const CONTEXT_LINES = 2;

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
  const oldFiles = new Map(before.files.map((file) => [file.id, file]));
  const kept = new Set([...after.files, ...after.recovery].map(({ id }) => id));
  for (const { id, path } of [...before.files, ...before.recovery]) if (!kept.has(id)) note(`purged ${path}`);
  const oldRecovery = new Map(before.recovery.map((row) => [row.id, row]));
  for (const { id, path, text } of after.recovery) {
    const old = oldRecovery.get(id);
    if (!old) note(`deleted ${oldFiles.get(id)?.path ?? path} (in recovery as ${id})`);
    else if (old.text !== text) note(`edited in recovery ${path} (${id})`);
  }
  for (const file of after.files) {
    const old = oldFiles.get(file.id);
    if (old && old.path !== file.path) note(`renamed ${old.path} -> ${file.path}`);
    if (old?.text === file.text) continue;
    const header = `--- ${old ? `a/${old.path}` : '/dev/null'}\n+++ b/${file.path}\n`;
    sections.push({ header, body: hunks(old, file, deadline) });
  }
  return fit(sections, maxLength);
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

/** Shares the room out from the smallest section up, so that one rewritten file does not hide the others. */
function fit(sections: Section[], maxLength: number): string {
  let room = maxLength - sections.reduce((sum, { header }) => sum + header.length, 0);
  if (room < 0) return cut(sections.map(({ header }) => header).join(''), maxLength, 'take a snapshot');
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
