import { changesBetween, type Message, type ViewChange } from '@crabrix/project';
import { Emitter } from '../async/emitter.ts';
import type { Membership } from '../connection/membership.ts';
import type { Log } from '../log/log.ts';
import type { Entry, Replica } from '../log/replica.ts';
import { limitVersions } from './old-versions.ts';
import type { Presence } from './presence.ts';
import { displayName } from './state.ts';

const MAX_EVENTS = 500;
/** Counted apart, so that people who come and go never push out what was said or done. */
const MAX_JOINS_AND_LEAVES = 100;
/** Listeners get every commit whole. These are for one that starts late. */
const MAX_VERSION_BYTES = 1024 * 1024;
/** The author of changes that arrived inside a snapshot, which does not say whose they were. */
const SOMEONE = { id: '', name: 'Someone' };

export type Happening =
  /** `typing` is false for a commit, which alone has `changes`. */
  | { kind: 'edit'; fileIds: string[]; changes: ViewChange[]; typing: boolean }
  | { kind: 'message'; text: string; summary: boolean }
  /** From a viewer. */
  | { kind: 'question'; text: string }
  | { kind: 'join' | 'leave' }
  | { kind: 'run'; outcome: string; diagnostics: number; preview: string };

export type ActivityEvent = Happening & {
  /** Counts up from 1 on this client. */
  sequence: number;
  /** On the relay's clock. */
  at: number;
  by: { id: string; name: string };
  own: boolean;
};

export const isJoinOrLeave = ({ kind }: Happening): boolean => kind === 'join' || kind === 'leave';

/** What has happened since this client joined, beginning with the messages that the room already held. */
export class Activity extends Emitter<{ event: ActivityEvent }> {
  events: ActivityEvent[] = [];
  sequence = 0;
  /** The latest event that has been dropped. */
  forgotten = 0;
  private readonly heard: string[] = [];

  constructor(
    private readonly membership: Membership,
    private readonly replica: Replica,
    presence: Presence,
  ) {
    super();
    replica.on('entry', (entry) => this.applied(entry));
    replica.on('replaced', ({ before }) => this.replaced(before));
    presence.on('state', ({ participant, before }) => {
      if (!before?.announced && membership.connectionState.name !== 'connecting')
        this.add(participant, { kind: 'join' });
    });
    presence.on('leave', ({ participant }) => this.add(participant, { kind: 'leave' }));
  }

  add({ id, name }: { id: string; name: string }, happening: Happening, at = this.membership.now()): void {
    const by = { id, name: displayName(name) };
    const event = { ...happening, sequence: ++this.sequence, at, by, own: id === this.membership.seat };
    if (event.kind === 'edit' && event.typing) this.dropEarlierTyping(id, event.fileIds);
    this.events.push(event);
    this.dropOldestLike(event);
    if (event.kind === 'edit' && !event.typing)
      this.events = this.events.toReversed().map(limitVersions(MAX_VERSION_BYTES)).reverse();
    this.emit('event', event);
    this.membership.watch.changed();
  }

  private dropOldestLike(event: ActivityEvent): void {
    const alike = this.events.filter((other) => isJoinOrLeave(other) === isJoinOrLeave(event));
    if (alike.length <= (isJoinOrLeave(event) ? MAX_JOINS_AND_LEAVES : MAX_EVENTS)) return;
    const oldest = alike[0] as ActivityEvent;
    this.events.splice(this.events.indexOf(oldest), 1);
    this.forgotten = Math.max(this.forgotten, oldest.sequence);
  }

  /** A stretch of typing by one author in one file is one event. */
  private dropEarlierTyping(author: string, fileIds: string[]): void {
    for (let index = this.events.length - 1; index >= 0; index--) {
      const earlier = this.events[index] as ActivityEvent;
      if (earlier.kind !== 'edit' || !earlier.typing) return;
      if (earlier.by.id === author && earlier.fileIds.every((id) => fileIds.includes(id))) this.events.splice(index, 1);
    }
  }

  private applied({ author, commit, fileIds, changes, structure, messages }: Entry): void {
    if (fileIds.length > 0 || structure) this.add(author, { kind: 'edit', fileIds, changes, typing: !commit });
    for (const message of messages) this.said(message);
  }

  private replaced(before: Log): void {
    const { project } = this.replica.log;
    if (
      this.membership.connectionState.name !== 'connecting' &&
      before.project.view().revision !== project.view().revision
    ) {
      const changes = changesBetween(before.project.view(), project.view());
      this.add(SOMEONE, { kind: 'edit', fileIds: changes.map(({ id }) => id), changes, typing: false });
    }
    for (const message of project.messages()) this.said(message);
  }

  /** A message can arrive twice: in a snapshot, or when an editor publishes it to a restored room. */
  private said({ id, author, text, kind, at }: Message): void {
    if (this.heard.includes(id)) return;
    if (this.heard.push(id) > MAX_EVENTS) this.heard.shift();
    this.add(author, { kind: 'message', text, summary: kind === 'commit' }, at);
  }
}
