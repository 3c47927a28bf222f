import { basename, resolve } from 'node:path';
import { readName, utf8Length } from '@crabrix/project';
import type { Collected } from '@crabrix/project/folder';
import { Crabrix, type Created } from '@crabrix/sdk';
import { configuredRelay } from '@crabrix/sdk/local-relay';
import { renderUnicodeCompact } from 'uqr';
import { readFolder } from '../../disk/read-folder.ts';
import { counted, note, printableLine, printJson } from '../../terminal/output.ts';
import type { PublicOptions } from '../../tunnel/options.ts';
import { reachRemark } from '../../tunnel/report.ts';
import { limitsOf } from '../relay/greeting.ts';

export interface ShareOptions extends PublicOptions {
  minutes?: number;
  name?: string;
  entry?: string;
  exclude?: string[];
  sourceOnly?: boolean;
  relay?: string;
  qr: 'edit' | 'view' | 'none';
  dryRun?: boolean;
  json?: boolean;
}

const MAX_SKIPPED_SHOWN = 20;

function noteChanges({ skipped, normalized, warnings }: Collected, all: boolean): void {
  // Source, and folders that may hold some, are never among the unnamed.
  const shown = skipped.filter(({ path }, index) => all || index < MAX_SKIPPED_SHOWN || /(\.rs|\/)$/.test(path));
  for (const { path, reason } of shown) note(`Skipped ${path}: ${reason}.`);
  if (shown.length < skipped.length) note(`Skipped ${skipped.length - shown.length} more; --dry-run lists them.`);
  if (normalized.length > 0) note(`Line ends or a byte order mark were normalised in ${normalized.join(', ')}.`);
  for (const warning of warnings) note(`Warning: ${warning}`);
}

/** Light on dark whatever the terminal's theme, since cameras expect a light margin. */
function qrCode(link: string): string {
  return renderUnicodeCompact(link, { border: 2 }).replace(/^.+$/gm, '\x1b[97;40m$&\x1b[0m');
}

function printLinks(room: Created, view: string, qr: ShareOptions['qr']): void {
  const links = { edit: room.link, view };
  const onTerminal = process.stdout.isTTY && process.stderr.isTTY;
  note(`The room expires at ${new Date(room.expiresAt).toLocaleString()}. Whoever has a link gets in.`);
  const remark = reachRemark(room);
  if (remark) note(remark);
  if (onTerminal) note(`Creator key, to end the room early (keep it private): ${room.creatorKey}`);
  for (const [mode, link] of Object.entries(links)) {
    if (onTerminal) console.error(`\nTo ${mode}:`);
    console.log(link);
    if (onTerminal && mode === qr && room.reach === 'network') console.error(qrCode(link));
  }
}

export async function share(folder: string, options: ShareOptions): Promise<void> {
  const relay = configuredRelay(options);
  const limits = await limitsOf(relay);
  const collected = await readFolder(folder, {
    limits,
    entryFile: options.entry,
    exclude: options.exclude,
    sourceOnly: options.sourceOnly,
  });
  const { entryFile, edition, skipped, normalized, warnings } = collected;
  const name = options.name ?? collected.name ?? readName(basename(resolve(folder)), 'Project');
  const files = Object.entries(collected.files).map(([path, text]) => ({ path, bytes: utf8Length(text) }));
  const contents = { name, entryFile, edition, files, skipped, normalized, warnings };
  const summary = `${counted(files.length, 'file')} as "${name}" (entry ${entryFile}, edition ${edition}).`;
  if (!options.json) noteChanges(collected, !!options.dryRun);

  if (options.dryRun) {
    if (options.json) return printJson({ dryRun: true, ...contents });
    note(`Would share ${summary}`);
    for (const { path } of files) console.log(printableLine(path));
    return;
  }

  const crabrix = new Crabrix({ name: 'Command line', relay, public: options.public, tunnel: options.tunnel });
  try {
    const lifetimeMinutes = options.minutes;
    const room = await crabrix.create({ name, files: collected.files, entryFile, edition, lifetimeMinutes });
    const { link: viewLink } = await crabrix.share('view');
    const { link, creatorKey, reach, expiresAt, revision } = room;
    const reachNote = reachRemark(room);
    if (room.notice) note(room.notice);
    if (options.json)
      return printJson({ link, viewLink, creatorKey, reach, reachNote, expiresAt, revision, ...contents });
    note(`Shared ${summary}`);
    printLinks(room, viewLink, options.qr);
  } finally {
    crabrix.close();
  }
}
