import { CrabrixError } from '@crabrix/protocol';
import type { Crabrix, Created, PathReason } from '@crabrix/sdk';
import { renderUnicodeCompact } from 'uqr';
import { counted, note, printableLine, printJson } from '../../terminal/output.ts';
import { reachRemark } from '../../tunnel/report.ts';
import type { ShareOptions } from './options.ts';

interface Contents {
  name: string;
  entryFile: string | null;
  edition: string;
  files: { path: string; bytes: number }[];
  skipped?: PathReason[];
  warnings?: string[];
}

const MAX_SKIPPED_SHOWN = 20;

/** Adds the options that help when a folder is refused for its files. */
export function withHints(error: unknown): never {
  if (!(error instanceof CrabrixError) || !error.details?.paths) throw error;
  const flags =
    error.code === 'LIMIT_EXCEEDED' ? '--source-only and --exclude PATTERN' : '--exclude PATTERN and --entry PATH';
  throw new CrabrixError(error.code, error.message, { ...error, action: `${error.action} See ${flags}.` });
}

function fieldsOf({ name, entryFile, edition, files, skipped = [], warnings = [] }: Contents) {
  // `normalized` stays for the scripts that read it: a folder's files go in as they are.
  return {
    name,
    entryFile,
    edition,
    files: files.map(({ path, bytes }) => ({ path, bytes })),
    skipped,
    normalized: [],
    warnings,
  };
}

function noteContents(
  verb: string,
  { name, entryFile, edition, files, skipped = [], warnings = [] }: Contents,
  all: boolean,
): void {
  // Skipped source, credentials and folders that may hold either are always named, however long the list.
  const matters = ({ path, reason }: PathReason): boolean => /(\.rs|\/)$/.test(path) || /\bholds?\b|bytes/.test(reason);
  const shown = skipped.filter((row, index) => all || index < MAX_SKIPPED_SHOWN || matters(row));
  for (const { path, reason } of shown) note(`Skipped ${path}: ${reason}.`);
  if (shown.length < skipped.length) note(`Skipped ${skipped.length - shown.length} more; --dry-run lists them.`);
  for (const warning of warnings) note(`Warning: ${warning}`);
  note(`${verb} ${counted(files.length, 'file')} as "${name}" (entry ${entryFile ?? 'none'}, edition ${edition}).`);
}

export function reportDryRun(contents: Contents, { json }: ShareOptions): void {
  if (json) printJson({ dryRun: true, ...fieldsOf(contents) });
  else {
    noteContents('Would share', contents, true);
    for (const { path } of contents.files) console.log(printableLine(path));
  }
}

/** Light on dark whatever the terminal's theme, since cameras expect a light margin. */
function qrCode(link: string): string {
  return renderUnicodeCompact(link, { border: 2 }).replace(/^.+$/gm, '\x1b[97;40m$&\x1b[0m');
}

export async function reportRoom(crabrix: Crabrix, room: Created, { json, qr }: ShareOptions): Promise<void> {
  const { link: viewLink } = await crabrix.share('view');
  const { link, creatorKey, reach, expiresAt, revision } = room;
  const reachNote = reachRemark(room);
  if (room.notice) note(room.notice);
  if (json) return printJson({ link, viewLink, creatorKey, reach, reachNote, expiresAt, revision, ...fieldsOf(room) });

  noteContents('Shared', room, false);
  const onTerminal = process.stdout.isTTY && process.stderr.isTTY;
  note(`The room expires at ${new Date(expiresAt).toLocaleString()}. Whoever has a link gets in.`);
  if (reachNote) note(reachNote);
  if (onTerminal) note(`Creator key, to end the room early (keep it private): ${creatorKey}`);
  for (const [mode, each] of Object.entries({ edit: link, view: viewLink })) {
    if (onTerminal) console.error(`\nTo ${mode}:`);
    console.log(each);
    if (onTerminal && mode === qr && reach === 'network') console.error(qrCode(each));
  }
}
