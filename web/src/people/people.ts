import type { ProjectView } from '@crabrix/project';
import type { Cancel } from '@crabrix/protocol';
import { type ActivityEvent, displayName, type Participant, type Room } from '@crabrix/room';
import { effect, type Signal, signal } from '@preact/signals';
import { ownName } from '../preferences.ts';
import type { Pane } from '../room/pane.ts';
import { type Entry, withEntry, withName, withTraffic } from './entries.ts';
import { Following } from './following.ts';
import { Outgoing } from './outgoing.ts';

const HUES = 8;
const TYPING_MS = 2500;

export type Person = Pick<Participant, 'id' | 'name' | 'kind' | 'mode' | 'self' | 'fileId' | 'assistant' | 'folder'>;

/** What `People` needs of the page's session. */
interface Session {
  room: Room;
  pane: Signal<Pane>;
  untilClosed(...cleanups: Cancel[]): void;
}

const isTyping = (event: ActivityEvent): boolean => event.kind === 'edit' && event.typing;

type Settings = Pick<ProjectView, 'name' | 'edition' | 'entryId' | 'entryFile'>;

function changedSettings(before: Settings, { name, edition, entryId, entryFile }: Settings): string[] {
  return [
    name !== before.name && `renamed the room to “${name}”`,
    edition !== before.edition && `set the edition to ${edition}`,
    entryId !== before.entryId && entryFile !== before.entryFile && entryFile && `made ${entryFile} the entry`,
  ].filter((words) => typeof words === 'string');
}

/** The name is kept on the device, so a second tab would otherwise be a twin of the first. */
function unusedName(wanted: string, others: Participant[]): string {
  const taken = new Set(others.map(({ name }) => name));
  const stem = [...wanted].slice(0, 36).join('');
  let name = displayName(wanted);
  for (let number = 2; taken.has(name); number++) name = displayName(`${stem} ${number}`);
  return name;
}

/** Who is here and what they did. Cursors move too often for signals, so the editor reads those itself. */
export class People {
  /** Oneself first, then editors, then viewers. */
  readonly all = signal<Person[]>([]);
  readonly typing = signal<string[]>([]);
  readonly entries = signal<Entry[]>([]);
  readonly locked = signal(false);
  readonly outgoing: Outgoing;
  /** Messages that came while their pane was out of sight. */
  readonly unread = signal(0);
  readonly following = new Following(this.all);
  private settings: Settings;
  private readonly hues = new Map<string, number>();
  private readonly typingTimers = new Map<string, ReturnType<typeof setTimeout>>();

  constructor(private readonly session: Session) {
    const { presence, activity, door } = session.room;
    this.locked.value = door.locked;
    let hasEntered = false;
    this.outgoing = new Outgoing(session.room);
    this.settings = session.room.view();
    for (const event of activity.events) this.record(event);
    session.untilClosed(
      door.on('change', () => (this.locked.value = door.locked)),
      presence.on('change', () => this.list()),
      session.room.on('connectionState', () => this.list()),
      activity.on('event', (event) => this.happened(event)),
      presence.on('state', ({ participant, before }) => before?.announced && this.renamed(participant, before.name)),
      effect(() => {
        const [was, name] = [presence.self.name, unusedName(ownName.value, presence.others())];
        presence.set({ name });
        if (hasEntered) this.renamed(presence.self, was);
      }),
      effect(() => {
        if (session.pane.value === 'people') this.unread.value = 0;
      }),
    );
    hasEntered = true;
  }

  /** The class that colours what belongs to a seat. It is the same on every page, unless two seats want one colour. */
  hue(id: string): string {
    let hue = this.hues.get(id);
    if (hue === undefined) {
      const wanted = [...id].reduce((sum, letter) => sum + letter.charCodeAt(0), 0);
      const taken = this.all.peek().map((person) => this.hues.get(person.id));
      const choices = Array.from({ length: HUES }, (_, step) => (wanted + step) % HUES);
      hue = choices.find((choice) => !taken.includes(choice)) ?? wanted % HUES;
      this.hues.set(id, hue);
    }
    return `hue-${hue}`;
  }

  /** The other editors who have a file open. */
  visitorsOf(fileId: string): Person[] {
    return this.all.value.filter((person) => person.fileId === fileId && !person.self && person.mode === 'edit');
  }

  toggleFollowing(person: Person): void {
    this.following.set(this.following.id.value === person.id ? undefined : person);
    if (this.following.id.value) this.session.pane.value = 'code';
  }

  private list(): void {
    const { presence, connectionState } = this.session.room;
    const others = connectionState.name === 'closed' ? [] : presence.others().filter(({ announced }) => announced);
    const all = [presence.self, ...others.sort((a, b) => a.mode.localeCompare(b.mode))].map(
      ({ id, name, kind, mode, self, fileId, assistant, folder }) => ({
        id,
        name,
        kind,
        mode,
        self,
        fileId,
        assistant,
        folder,
      }),
    );
    if (JSON.stringify(all) !== JSON.stringify(this.all.peek())) this.all.value = all;
    if (connectionState.name === 'closed') this.following.set(undefined);
  }

  private record(event: ActivityEvent): void {
    if (isTyping(event)) return;
    const { kind, by } = event;
    let entries = this.entries.peek();
    if (kind === 'join' || kind === 'leave') entries = withTraffic(entries, kind, by);
    else if (event.kind !== 'edit' || event.changes.length > 0) entries = withEntry(entries, { kind: 'event', event });
    if (kind === 'edit') {
      const before = this.settings;
      this.settings = this.session.room.view();
      for (const words of changedSettings(before, this.settings))
        entries = withEntry(entries, { kind: 'setting', by, words });
    }
    this.entries.value = entries;
  }

  private renamed({ id, name }: Participant, was: string): void {
    if (name !== was) this.entries.value = withName(this.entries.peek(), { id, name }, was);
  }

  private happened(event: ActivityEvent): void {
    this.record(event);
    if (isTyping(event) && !event.own) this.typed(event.by.id);
    if ('text' in event && !event.own && this.session.pane.peek() !== 'people') this.unread.value++;
  }

  private typed(id: string): void {
    const timers = this.typingTimers;
    if (!timers.has(id)) this.typing.value = [...timers.keys(), id];
    clearTimeout(timers.get(id));
    const stop = (): void => {
      timers.delete(id);
      this.typing.value = [...timers.keys()];
    };
    timers.set(id, setTimeout(stop, TYPING_MS));
  }
}
