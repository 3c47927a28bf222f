import { type LiveFolder, named } from '@crabrix/folder';
import { fileAt } from '@crabrix/project';
import { CrabrixError, parseLink } from '@crabrix/protocol';
import { type Participant, type Room, SerialQueue } from '@crabrix/room';
import type { Crabrix } from '@crabrix/sdk';
import { counted, note } from '../../terminal/output.ts';
import type { GrantPrompt } from '../runner/prompt.ts';
import { Review } from './review.ts';

const HELP = `
  d [PATH]        show the diffs that are held
  a [PATH]        accept those that you were shown
  r [PATH]        reject them, and put your version back in the room
  release         stop holding what only an earlier build of yours used
  o [PATH]        take a stale or reverting save the other way
  room, folder    say whose files count, of those that differed on joining
  y, n            answer a request to run code
  analyze         let every editor use this machine's rust-analyzer
  stop, revoke    end the job, or the grants and analysis
  say TEXT        send a message
  status, links   show who is here and what waits, or the links
  lock, unlock    keep newcomers out, or let them in
  remove NAME     put someone out, and lock
  quit, end       leave, or end the room for everyone`;

export interface PromptParts {
  crabrix: Crabrix;
  room: Room;
  folder: LiveFolder;
  /** Absent when this machine is not offered. */
  grants: GrantPrompt | undefined;
  quit(): void;
}

/** Does what the person at `pair` or `join` types, a line at a time. */
export class PairPrompt {
  private readonly review: Review;
  private readonly queue = new SerialQueue();

  constructor(private readonly parts: PromptParts) {
    this.review = new Review(parts.folder);
  }

  unattended(): void {
    note('There is no input to read answers from, so held files stay held.');
    this.parts.grants?.unattended();
  }

  hear(line: string): void {
    const [, word = '', rest = ''] = /^(\S*)\s*(.*)$/s.exec(line.trim()) ?? [];
    // These must not wait behind a command that waits for the relay.
    if (/^(q|quit|exit)$/i.test(word)) this.parts.quit();
    else if (/^(y|yes|n|no|stop|revoke)$/i.test(word)) this.answerRunner(line, word);
    else if (word) {
      this.queue
        .run(() => this.obey(word, rest))
        .catch((error) => {
          const { code, message, action } = CrabrixError.from(error);
          note(code === 'ACCESS_DENIED' ? `${message} ${action}` : message);
        });
    }
  }

  private answerRunner(line: string, word: string): void {
    const { grants } = this.parts;
    if (grants && (grants.isAsking || /^(stop|revoke)$/i.test(word))) grants.hear(line);
    else note('Nobody is asking to run code. To accept a held change, type a.');
  }

  private async obey(word: string, rest: string): Promise<unknown> {
    const { crabrix, room, folder } = this.parts;
    if (/https?:\/\//i.test(word)) return this.move(word);
    switch (word.toLowerCase()) {
      case 'd':
      case 'diff':
        return this.review.show(rest);
      case 'a':
      case 'accept':
        return this.review.answer('accept', rest);
      case 'r':
      case 'reject':
        return this.review.answer('reject', rest);
      case 'release': {
        const paths = await folder.release();
        return note(`Only what your folder uses now is held.${paths.length > 0 ? ` Released ${named(paths)}.` : ''}`);
      }
      case 'o':
      case 'other': {
        const path = await folder.reread(rest || undefined);
        return note(
          path ? `Your save of ${path} is now taken the other way. Type o to change back.` : 'No save is in doubt.',
        );
      }
      case 'room':
      case 'folder':
        if (!folder.held.some(({ differs }) => differs)) return note('No file is waiting for that choice.');
        await folder.settle(word.toLowerCase() as 'room' | 'folder');
        return note(`Where the two differed, the ${word.toLowerCase()}'s files count.`);
      case 'say':
        return crabrix.say(rest);
      case 'status':
      case 'who':
        return this.status();
      case 'links':
        if (room.link.mode === 'edit') note(`To edit: ${(await crabrix.share('edit')).link}`);
        return note(`To view: ${(await crabrix.share('view')).link}`);
      case 'lock':
      case 'unlock':
        await room.door.lock(word.toLowerCase() === 'lock');
        return note(room.door.locked ? 'Locked: nobody new gets in.' : 'Unlocked.');
      case 'remove': {
        const { id, name } = this.find(rest);
        await room.door.remove(id);
        return note(`Removed ${JSON.stringify(name)}, and locked the room.`);
      }
      case 'end':
        return this.end(rest === 'anyway');
      default:
        return console.error(HELP.slice(1));
    }
  }

  /** Refuses, unless `anyway`, while some work is only in the room and would be lost. */
  private async end(anyway: boolean): Promise<unknown> {
    const { crabrix, room, folder } = this.parts;
    const failure = await folder.sync().catch((error) => CrabrixError.from(error).message);
    const lacking = [...folder.held.map(({ path }) => path), ...folder.outOfStep].filter((path) =>
      fileAt(room.view(), path),
    );
    if (anyway || (!failure && lacking.length === 0)) return crabrix.endRoom();
    const why = failure ?? `Your folder lacks the room's version of ${counted(lacking.length, 'file')}.`;
    note(`Not ended, since work may be only in the room. ${why} Type status to see what waits, or end anyway.`);
  }

  /** A tunnel that starts again gives the room a new address. */
  private async move(link: string): Promise<void> {
    if (parseLink(link).roomId !== this.parts.room.link.roomId)
      return note('That link is for another room. Quit, and join it.');
    await this.parts.crabrix.connect(link);
    note('Connected through the new link.');
  }

  private find(given: string): Participant {
    const wanted = given.replace(/^"|"$/g, '');
    const others = this.parts.room.presence.others();
    const byId = others.filter(({ id }) => wanted.length >= 6 && id.startsWith(wanted));
    const [found, another] =
      byId.length > 0 ? byId : others.filter(({ name }) => name.toLowerCase() === wanted.toLowerCase());
    if (found && !another) return found;
    const fault = found ? 'Several people have that name' : 'Nobody here has that name';
    throw new CrabrixError('INVALID_ARGUMENT', `${fault}. Type status, then remove with the ID.`);
  }

  private status(): void {
    const { room, folder, grants } = this.parts;
    const others = room.presence.others();
    for (const { id, name, mode } of others) note(`${id.slice(0, 8)} ${JSON.stringify(name)} can ${mode}.`);
    if (others.length === 0) note('Nobody else is here.');
    if (room.door.locked) note('The room is locked.');
    if (folder.interruption) note(folder.interruption);
    if (folder.conflicts.length > 0) note(`Conflict markers remain in ${folder.conflicts.join(', ')}.`);
    if (folder.outOfStep.length > 0) note(`Not in step with the room: ${named(folder.outOfStep)}.`);
    if (folder.local.length > 0) note(`Only in your folder, and not shared: ${named(folder.local)}.`);
    this.review.status();
    grants?.hear('status');
  }
}
