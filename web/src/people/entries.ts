import { type ActivityEvent, limitVersions } from '@crabrix/room';

/** Of messages, of questions, and of everything else, so that nothing but messages pushes a message out. */
const KEPT = 200;
/** Of files as they were before the commits that can be shown and undone. */
const KEPT_BYTES = 32 * 1024 * 1024;

type Who = ActivityEvent['by'];

/** What the activity list shows. An entry is replaced when it changes, never changed in place. */
export type Entry = { key: number } & (
  | { kind: 'event'; event: ActivityEvent }
  /** Comings and goings with nothing in between. */
  | { kind: 'traffic'; joined: Who[]; left: Who[] }
  | { kind: 'name'; by: Who; was: string }
  /** Words that follow the name, such as "renamed the room to Tools". */
  | { kind: 'setting'; by: Who; words: string }
);

type New<Kind = Entry> = Kind extends Entry ? Omit<Kind, 'key'> : never;

function sortOf(entry: Entry): string {
  return entry.kind === 'event' && 'text' in entry.event ? entry.event.kind : 'other';
}

export function withEntry(entries: Entry[], added: New): Entry[] {
  const entry = { ...added, key: (entries.at(-1)?.key ?? 0) + 1 };
  const alike = entries.filter((other) => sortOf(other) === sortOf(entry));
  const limit = limitVersions(KEPT_BYTES);
  const lighten = (old: Entry): Entry => {
    const event = old.kind === 'event' && limit(old.event);
    return event && event !== old.event ? { ...old, event } : old;
  };
  const all = [...entries.filter((other) => alike.length < KEPT || other !== alike[0]), entry];
  return all.reverse().map(lighten).reverse();
}

/** Someone who left and is back, as after a reload or an outage, leaves no trace. */
export function withTraffic(entries: Entry[], kind: 'join' | 'leave', who: Who): Entry[] {
  const last = entries.at(-1);
  if (last?.kind !== 'traffic')
    return withTraffic(withEntry(entries, { kind: 'traffic', joined: [], left: [] }), kind, who);
  const others = (list: Who[]): Who[] => list.filter(({ id }) => id !== who.id);
  const has = (list: Who[]): boolean => list.some(({ id }) => id === who.id);
  const isBack = kind === 'join' && has(last.left);
  const left = kind === 'leave' ? [...others(last.left), who] : others(last.left);
  const joined = kind === 'join' && !isBack ? [...others(last.joined), who] : last.joined;
  return [...entries.slice(0, -1), ...(joined.length + left.length > 0 ? [{ ...last, joined, left }] : [])];
}

/** A name that is changed straight after arriving is the name under which one arrived. */
export function withName(entries: Entry[], by: Who, was: string): Entry[] {
  const last = entries.at(-1);
  const justJoined = last?.kind === 'traffic' && last.joined.some(({ id }) => id === by.id);
  return justJoined && by.name.startsWith(`${was} `)
    ? withTraffic(entries, 'join', by)
    : withEntry(entries, { kind: 'name', by, was });
}
