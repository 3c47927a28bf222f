import type { LiveFolder } from '@crabrix/folder';
import type { Room } from '@crabrix/room';
import type { FolderEvent } from '@crabrix/sdk';
import { counted, note, printJson } from '../../terminal/output.ts';

/** Typing arrives many times a second, so the same line is printed at most this often. */
const REPEAT_MS = 30_000;

const OTHER_READING: Partial<Record<FolderEvent['kind'], string>> = {
  stale: 'Type o if you meant to remove it.',
  revert: 'Type o to bring it back.',
  rewrite: 'Type o to keep theirs as well.',
};

/** Tells the person on stderr, and with `json` a program on stdout, what happens in the folder and the room. */
export class Log {
  private readonly saidAt = new Map<string, number>();
  /** Events wait here until the first line is out. */
  private waiting: (() => void)[] | undefined = [];

  constructor(private readonly json: boolean) {}

  folder(event: FolderEvent): void {
    const { kind, message } = event;
    if (kind === 'sent') this.saidAt.clear();
    const isRepeat = kind === 'received' && Date.now() - (this.saidAt.get(message) ?? 0) < REPEAT_MS;
    if (kind === 'received' && !isRepeat) this.saidAt.set(message, Date.now());
    this.tell(
      { event: 'folder', ...event },
      // What stopped the folder is printed as the command's error.
      isRepeat || kind === 'stopped' ? undefined : [message, OTHER_READING[kind] ?? []].flat().join(' '),
    );
  }

  /** Lets out what has waited, and follows the room from here on. */
  follow(room: Room, folder: LiveFolder): void {
    const waiting = this.waiting ?? [];
    this.waiting = undefined;
    for (const print of waiting) print();
    folder.on('held', () =>
      this.tell({ event: 'held', held: folder.held.map(({ path, reason }) => ({ path, reason })) }),
    );
    room.activity.on('event', (event) => {
      if (event.own) return;
      // Quoted, so that a name cannot pass for a line of this program's.
      const [by, who] = [event.by.name, JSON.stringify(event.by.name)];
      if (event.kind === 'join' || event.kind === 'leave') {
        this.tell({ event: event.kind, by, id: event.by.id }, `${who} ${event.kind === 'join' ? 'joined' : 'left'}.`);
      } else if ('text' in event) {
        const said = event.text
          .split('\n')
          .map((line) => `${who} ${event.kind === 'message' ? 'says' : 'asks'}: ${line}`);
        this.tell({ event: event.kind, by, text: event.text }, ...said);
      }
    });
    const heldBy = new Map<string, string>();
    room.presence.on('state', ({ participant: { id, name, folder: theirs } }) => {
      const paths =
        theirs?.held
          .slice(0, 5)
          .map(({ path }) => path)
          .join(', ') ?? '';
      if (paths && paths !== heldBy.get(id)) {
        note(`${JSON.stringify(name)} has yet to accept ${counted(theirs?.count ?? 0, 'change')}: ${paths}`);
      }
      heldBy.set(id, paths);
    });
  }

  private tell(event: object, ...lines: (string | undefined)[]): void {
    const print = (): void => {
      if (this.json) printJson(event);
      for (const line of lines) if (line) note(line);
    };
    if (this.waiting) this.waiting.push(print);
    else print();
  }
}
