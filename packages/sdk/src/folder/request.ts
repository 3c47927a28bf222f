import { existsSync, realpathSync } from 'node:fs';
import { crabrixHome } from '@crabrix/engine/home';
import type { claimFolder } from '@crabrix/folder';
import { CrabrixError } from '@crabrix/protocol';
import type { Emitter } from '@crabrix/room';
import * as z from 'zod';
import { parse } from '../arguments/parse.ts';
import { greetingOf } from '../connection/greeting.ts';
import type { RoomSession } from '../session/session.ts';
import type { FolderOptions } from '../types/folders.ts';
import type { CrabrixEvents, CreateOptions } from '../types/rooms.ts';

/** Apart from the tools' arguments, since only a program or a person may set any but the first. */
const folderOptions = z.object({
  folder: z.string().min(1).optional(),
  acceptAll: z.boolean().optional(),
  exclude: z.array(z.string()).optional(),
  sourceOnly: z.boolean().optional(),
  newProject: z.boolean().optional(),
});

/** A caller's wish to keep a folder in step with the room that it is about to enter. */
export class FolderRequest {
  private claim: ReturnType<typeof claimFolder> | undefined;

  private constructor(
    private readonly folder: string,
    private readonly options: Omit<FolderOptions, 'folder'> & { home: string },
  ) {}

  static of(given: FolderOptions | undefined): FolderRequest | undefined {
    const { folder, ...options } = parse(folderOptions, given);
    return folder === undefined ? undefined : new FolderRequest(folder, { ...options, home: crabrixHome() });
  }

  /** The project for a new room on a relay. What the caller has given outranks what the folder says. */
  async read(
    relay: string,
    given: Pick<CreateOptions, 'name' | 'files' | 'entryFile' | 'edition'>,
    signal: AbortSignal,
  ) {
    if (given.files) throw new CrabrixError('INVALID_ARGUMENT', 'Give either folder or files.');
    const [{ readFolder }, { limits }] = await Promise.all([import('@crabrix/folder'), greetingOf(relay, signal)]);
    const reading = { ...this.options, limits, entryFile: given.entryFile };
    const { name, files, entryFile, edition, skipped, warnings } = await readFolder(this.folder, reading);
    const project = {
      name: given.name ?? name,
      files,
      sample: false,
      entryFile: entryFile ?? undefined,
      edition: given.edition ?? edition,
    };
    return { project, skipped, warnings };
  }

  /** Fails before a room is entered if the folder cannot be had. The session that is about to be left may have it. */
  async reserve(current: RoomSession | undefined): Promise<void> {
    if (!this.isKeptBy(current))
      this.claim = (await import('@crabrix/folder')).claimFolder(this.folder, this.options.home);
  }

  /** Resolves once the two are in step. `isSource` says that the room has just been made from the folder. */
  async attach(session: RoomSession, events: Emitter<CrabrixEvents>, isSource: boolean): Promise<void> {
    if (this.isKeptBy(session)) return;
    const { claimFolder, LiveFolder } = await import('@crabrix/folder');
    this.claim ??= claimFolder(this.folder, this.options.home);
    const folder = new LiveFolder(session.room, this.claim, this.options);
    session.folder?.close();
    session.folder = folder;
    folder.on('notice', (notice) => events.emit('folder', notice));
    folder.on('held', () => events.isHeard('held') && events.emit('held', { held: folder.heldFiles() }));
    try {
      await folder.start(isSource);
      this.claim = undefined;
    } catch (error) {
      folder.close(CrabrixError.from(error));
      throw error;
    }
  }

  /** Frees a folder that was reserved and not attached. */
  release(): void {
    this.claim?.release();
  }

  private isKeptBy(session: RoomSession | undefined): boolean {
    const kept = session?.folder;
    return !!kept?.isOpen && existsSync(this.folder) && realpathSync.native(this.folder) === kept.path;
  }
}
