import type { Cancel } from '@crabrix/protocol';
import type { ActivityEvent, Participant, Room } from '@crabrix/room';
import { effect, type Signal, signal } from '@preact/signals';
import { ownName } from '../preferences.ts';
import type { Pane } from '../room/pane.ts';

const HUES = 8;
const TYPING_MS = 2500;
const SHOWN_EVENTS = 200;

export type Person = Pick<Participant, 'id' | 'name' | 'kind' | 'mode' | 'self' | 'fileId'>;

/** What `People` needs of the page's session. */
interface Session {
  room: Room;
  pane: Signal<Pane>;
  untilClosed(...cleanups: Cancel[]): void;
}

const isTyping = (event: ActivityEvent): boolean => event.kind === 'edit' && event.typing;

/** Who is here and what they did. Cursors move too often for signals, so the editor reads those itself. */
export class People {
  /** Oneself first, then editors, then viewers. */
  readonly all = signal<Person[]>([]);
  readonly typing = signal<string[]>([]);
  readonly events = signal<ActivityEvent[]>([]);
  /** Messages that came while their pane was out of sight. */
  readonly unread = signal(0);
  /** A seat. */
  readonly following = signal<string | undefined>(undefined);
  private readonly hues = new Map<string, number>();
  private readonly typingTimers = new Map<string, ReturnType<typeof setTimeout>>();

  constructor(private readonly session: Session) {
    const { presence, activity } = session.room;
    session.untilClosed(
      presence.on('change', () => this.list()),
      session.room.on('connectionState', () => this.list()),
      activity.on('event', (event) => this.happened(event)),
      effect(() => presence.set({ name: ownName.value })),
      effect(() => {
        if (session.pane.value === 'people') this.unread.value = 0;
      }),
    );
    this.listEvents();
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

  toggleFollowing(id: string): void {
    this.following.value = this.following.value === id ? undefined : id;
    if (this.following.value) this.session.pane.value = 'code';
  }

  private list(): void {
    const { presence, connectionState } = this.session.room;
    const others = connectionState.name === 'closed' ? [] : presence.others().filter(({ announced }) => announced);
    const all = [presence.self, ...others.sort((a, b) => a.mode.localeCompare(b.mode))].map(
      ({ id, name, kind, mode, self, fileId }) => ({ id, name, kind, mode, self, fileId }),
    );
    if (JSON.stringify(all) !== JSON.stringify(this.all.peek())) this.all.value = all;
    if (!all.some(({ id }) => id === this.following.peek())) this.following.value = undefined;
  }

  private listEvents(): void {
    this.events.value = this.session.room.activity.events.filter((event) => !isTyping(event)).slice(-SHOWN_EVENTS);
  }

  private happened(event: ActivityEvent): void {
    if (!isTyping(event)) this.listEvents();
    else if (!event.own) this.typed(event.by.id);
    if (event.kind === 'message' && !event.own && this.session.pane.peek() !== 'people') this.unread.value++;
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
