import { mkdirSync, readdirSync, readFileSync, rmdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { sha256, toHex } from '@crabrix/protocol';
import type { Memory, Unconfirmed } from '../live/ports.ts';
import { withFolders } from '../read/checkout.ts';
import { replaceFile, temporaryOf } from '../read/files.ts';
import type { Choices } from '../read/sharing.ts';
import type { Base, BaseChanges } from '../reconcile/state.ts';
import { baseFrom, copiedBytes, type Delta, deltaOf } from './deltas.ts';
import { Journal } from './journal.ts';
import { Originals } from './originals.ts';
import { StoredSet } from './stored-set.ts';

const VERSION = 4;
/** On resuming, reading a byte of the journal takes about as long as copying this many from an earlier base. */
const COPIES_PER_READ = 16;

/** `state.json`. Beside it, `bases` is a journal. */
interface State extends Pick<Choices, 'exclude' | 'sourceOnly'> {
  version: number;
  root: string;
  /** Its inode and time of birth. A folder that was made anew has nothing to do with the stored bases. */
  identity: string;
  expiresAt: number;
  marks: [string, 'waiting' | 'local'][];
}

/** A `written` base has the data of its path's intent, and `departed` sets a base aside. In the journal, bases are deltas. */
type Entry =
  | [kind: 'base' | 'intent' | 'written' | 'departed', path: string, base?: Base]
  | [kind: 'unconfirmed', commit: Unconfirmed | undefined]
  | [kind: 'member', set: 'ignored' | 'reached', key: string, isIn: boolean];

function mapBases(entry: Entry, convert: (base: Base, path: string) => Base): Entry {
  if (entry[0] === 'member') return entry;
  if (entry[0] !== 'unconfirmed') return [entry[0], entry[1], entry[2] && convert(entry[2], entry[1])];
  const [kind, commit] = entry;
  const converted = (bases: BaseChanges): BaseChanges =>
    bases.map(([path, base]) => [path, base && convert(base, path)]);
  return [
    kind,
    commit && { ...commit, changes: commit.changes.map((change) => ({ ...change, bases: converted(change.bases) })) },
  ];
}

function put(bases: Map<string, Base>, path: string, base: Base | undefined): void {
  if (base) bases.set(path, base);
  else bases.delete(path);
}

/** Where in Crabrix's home the things with this key are kept. */
export const placeIn = (home: string, key: string): string => join(home, 'folders', toHex(sha256(key)).slice(0, 24));

function readState(directory: string): State | undefined {
  try {
    const state: State = JSON.parse(readFileSync(join(directory, 'state.json'), 'utf8'));
    return state.version === VERSION ? state : undefined;
  } catch {
    return undefined;
  }
}

const originalsIn = (directory: string): Originals => new Originals(join(directory, 'originals'));

function forget(directory: string): void {
  const names = ['state.json', 'bases'].flatMap((name) => [name, temporaryOf(name)]);
  for (const name of names) rmSync(join(directory, name), { recursive: true, force: true });
  if (!originalsIn(directory).exist) rmSync(directory, { recursive: true, force: true });
}

/** Removes what is left of a room that has ended. */
function tidy(directory: string): void {
  if ((readState(directory)?.expiresAt ?? Infinity) < Date.now()) forget(directory);
  const originals = originalsIn(directory);
  // Anything beside them belongs to a room that lives, or to another version.
  if (!originals.exist || readdirSync(directory).length > 1) return;
  originals.prune(Date.now());
  if (!originals.exist) rmdirSync(directory);
}

/** What one folder remembers of one room, under Crabrix's home. */
export class Store implements Memory {
  readonly bases = new Map<string, Base>();
  readonly departed = new Map<string, Base>();
  readonly intents = new Map<string, Base>();
  readonly marks = new Map<string, 'waiting' | 'local'>();
  /** The paths that have been ignored, and the places that tools have run by themselves. */
  readonly ignored = new StoredSet((path, isIn) => this.append(['member', 'ignored', path, isIn]));
  readonly reached = new StoredSet((place, isIn) => this.append(['member', 'reached', place, isIn]));
  unconfirmed: Unconfirmed | undefined;
  readonly isResumed: boolean;
  /** It would have resumed, but the journal is damaged or gone. */
  readonly hasLostBases: boolean;
  readonly choices: Pick<Choices, 'exclude' | 'sourceOnly'>;
  private readonly directory: string;
  private readonly kept: Originals;
  private readonly journal: Journal<Entry>;
  /** What the journal's deltas take from earlier bases. */
  private sharedBytes = 0;
  private isClosed = false;
  private admitted: Set<string> | undefined;
  private based: Set<string> | undefined;

  constructor(
    home: string,
    roomId: string,
    private readonly state: Omit<State, 'version' | 'marks'>,
    mayResume: boolean,
    private readonly failed: (error: unknown) => void,
  ) {
    this.directory = placeIn(home, `${roomId} ${state.root}`);
    const all = dirname(this.directory);
    for (const name of readdirSync(all)) {
      try {
        tidy(join(all, name));
      } catch {
        // Another process is tidying too, or the next one can try again.
      }
    }
    this.kept = originalsIn(this.directory);
    const stored = readState(this.directory);
    this.journal = new Journal(join(this.directory, 'bases'));
    const isKnown = mayResume && stored?.identity === state.identity;
    const entries = isKnown ? this.journal.read() : [];
    this.isResumed = entries.length > 0;
    this.hasLostBases = isKnown && !this.isResumed;
    // What was left out stays left out, also when the command is given again without its options.
    const exclude = [...new Set([...(stored?.exclude ?? []), ...(state.exclude ?? [])])];
    this.choices = { exclude, sourceOnly: state.sourceOnly || stored?.sourceOnly };
    if (!this.isResumed) forget(this.directory);
    mkdirSync(this.directory, { recursive: true });
    if (this.isResumed) this.load(stored?.marks ?? [], entries);
  }

  /** Where the overwritten and deleted files are, once there are any. */
  get originals(): string | undefined {
    return this.kept.exist ? this.kept.location : undefined;
  }

  admits(path: string): boolean {
    this.admitted ??= withFolders([...this.bases].filter(([, { admitted }]) => admitted).map(([path]) => path));
    return this.admitted.has(path);
  }

  hasBasesIn(folder: string): boolean {
    this.based ??= withFolders(this.bases.keys());
    return this.based.has(folder) && !this.bases.has(folder);
  }

  setBase(path: string, base: Base | undefined): void {
    const isIntended = base && base.data === this.intents.get(path)?.data;
    this.record(isIntended ? ['written', path, { ...base, data: new Uint8Array() }] : ['base', path, base]);
  }

  intend(path: string, base: Base | undefined): void {
    this.record(['intent', path, base]);
  }

  depart(path: string): void {
    this.record(['departed', path]);
  }

  setMarks(paths: Iterable<string>, mark: 'waiting' | 'local' | undefined): void {
    const all = [...paths];
    for (const path of all) mark ? this.marks.set(path, mark) : this.marks.delete(path);
    if (all.length > 0) this.save();
  }

  /** From here on, a later start resumes. */
  begin(): void {
    // An empty journal would pass for a lost one.
    this.record(['unconfirmed', this.unconfirmed]);
    this.save();
  }

  private save(): void {
    const state: State = { ...this.state, ...this.choices, version: VERSION, marks: [...this.marks] };
    if (!this.isClosed) this.write(() => replaceFile(join(this.directory, 'state.json'), JSON.stringify(state)));
  }

  keepOriginal(path: string, data: Uint8Array): void {
    this.kept.keep(path, data);
  }

  setUnconfirmed(commit: Unconfirmed | undefined): void {
    if (commit || this.unconfirmed) this.record(['unconfirmed', commit]);
  }

  /** Drops what the journal no longer needs, if that is worth the pause, or writes one that a full disk has cost. */
  compact(): void {
    let needed = 0;
    for (const { data } of this.bases.values()) needed += data.length;
    if (this.journal.needsRewrite(needed, this.sharedBytes / COPIES_PER_READ)) this.rewrite();
  }

  /** Another process may take the folder over, so nothing is written from here on. */
  close(): void {
    if (this.journal.isBehind) this.rewrite();
    this.isClosed = true;
    this.journal.close();
  }

  /** Once the room is gone, only the originals are of use. */
  forget(): void {
    this.write(() => forget(this.directory));
  }

  private rewrite(): void {
    const entries: Entry[] = [['unconfirmed', this.unconfirmed]];
    for (const [path, base] of this.departed) entries.push(['base', path, base], ['departed', path]);
    for (const [path, base] of this.bases) entries.push(['base', path, base]);
    for (const [path, base] of this.intents) entries.push(['intent', path, base]);
    for (const set of ['ignored', 'reached'] as const)
      for (const key of this[set]) entries.push(['member', set, key, true]);
    this.sharedBytes = 0;
    const whole = entries.map((entry) => mapBases(entry, (base) => deltaOf(base)));
    if (!this.isClosed) this.write(() => this.journal.rewrite(whole));
  }

  private write(action: () => void): void {
    try {
      action();
    } catch (error) {
      this.failed(error);
    }
  }

  private record(entry: Entry): void {
    const stored = mapBases(entry, (base, path) => this.counted(deltaOf(base, this.bases.get(path))));
    this.apply(entry);
    this.append(stored);
  }

  private append(entry: Entry): void {
    if (!this.isClosed) this.write(() => this.journal.append(entry));
  }

  private counted(delta: Delta): Delta {
    this.sharedBytes += copiedBytes(delta);
    return delta;
  }

  private apply(entry: Entry): void {
    if (entry[0] === 'member') {
      this[entry[1]].restore(entry[2], entry[3]);
      return;
    }
    if (entry[0] === 'unconfirmed') {
      this.unconfirmed = entry[1];
      return;
    }
    const [kind, path, given] = entry;
    if (kind === 'intent') {
      put(this.intents, path, given);
      return;
    }
    const [old, intent] = [this.bases.get(path), this.intents.get(path)];
    const base = kind === 'written' ? given && intent && { ...given, data: intent.data } : given;
    if (!!base?.admitted !== !!old?.admitted) this.admitted = undefined;
    if (!base !== !old) this.based = undefined;
    put(this.bases, path, base);
    put(this.departed, path, kind === 'departed' ? old : undefined);
    this.intents.delete(path);
  }

  private load(marks: State['marks'], entries: Entry[]): void {
    for (const [path, mark] of marks) this.marks.set(path, mark);
    const whole = (delta: Base, path: string): Base => baseFrom(this.counted(delta as Delta), this.bases.get(path));
    for (const entry of entries) this.apply(mapBases(entry, whole));
  }
}
