import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmdirSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import { CrabrixError, sha256, toHex } from '@crabrix/protocol';
import type { Memory, Unconfirmed } from '../live/ports.ts';
import { withFolders } from '../read/checkout.ts';
import { replaceFile } from '../read/files.ts';
import type { Choices } from '../read/sharing.ts';
import type { Base } from '../reconcile/state.ts';
import { Originals } from './originals.ts';

const VERSION = 1;
const INTENT = '.next';
/** In V8's format, which later versions of Node read too. */
const UNCONFIRMED = 'unconfirmed';

/** `state.json`. Beside it, `bases/` has a file for each path: a line of JSON, then the bytes. */
interface State extends Pick<Choices, 'exclude' | 'sourceOnly'> {
  version: number;
  root: string;
  /** A folder that was made anew has another, and nothing to do with the stored bases. */
  inode: number;
  expiresAt: number;
  marks: [string, 'waiting' | 'local'][];
}

const nameFor = (text: string): string => toHex(sha256(text)).slice(0, 24);

function recordOf(path: string, base: Base, departed = false): Buffer {
  const header = JSON.stringify({ ...base, path, data: base.data.length, departed });
  return Buffer.concat([Buffer.from(`${header}\n`), base.data]);
}

/** A record that a power cut left short is dropped. Its file is then merged as if both sides had made it. */
function readRecord(record: Buffer): { path: string; base: Base; departed: boolean } | undefined {
  const end = record.indexOf('\n');
  if (end < 0) return undefined;
  const { path, data: length, departed, ...rest } = JSON.parse(record.toString('utf8', 0, end));
  const data = record.subarray(end + 1);
  return length === data.length ? { path, base: { ...rest, data }, departed } : undefined;
}

function readState(directory: string): State | undefined {
  try {
    const state: State = JSON.parse(readFileSync(join(directory, 'state.json'), 'utf8'));
    return state.version === VERSION ? state : undefined;
  } catch {
    return undefined;
  }
}

function readUnconfirmed(directory: string): Unconfirmed | undefined {
  try {
    return deserialize(readFileSync(join(directory, UNCONFIRMED)));
  } catch {
    // One that was left short was never sent.
    return undefined;
  }
}

const originalsIn = (directory: string): Originals => new Originals(join(directory, 'originals'));

function forget(directory: string): void {
  for (const name of ['state.json', UNCONFIRMED, 'bases'])
    rmSync(join(directory, name), { recursive: true, force: true });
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

function isRunning(pid: number): boolean {
  try {
    return pid > 0 && process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}

const locked = new Set<string>();

/** Two processes would each send every save. Gives the function that unlocks. */
export function lockFolder(home: string, root: string): () => void {
  const location = join(home, 'folders', `${nameFor(root)}.pid`);
  mkdirSync(dirname(location), { recursive: true, mode: 0o700 });
  const pid = existsSync(location) ? Number(readFileSync(location, 'utf8')) : 0;
  if (pid === process.pid ? locked.has(location) : isRunning(pid)) {
    throw new CrabrixError('PATH_CONFLICT', `Process ${pid} already keeps "${root}" in step with a room.`, {
      action: `Quit that one first. If it is not Crabrix, delete "${location}".`,
    });
  }
  writeFileSync(location, String(process.pid));
  locked.add(location);
  return () => locked.delete(location) && rmSync(location, { force: true });
}

/** What one folder remembers of one room, under Crabrix's home. */
export class Store implements Memory {
  readonly bases = new Map<string, Base>();
  readonly departed = new Map<string, Base>();
  readonly intents = new Map<string, Base>();
  readonly marks = new Map<string, 'waiting' | 'local'>();
  unconfirmed: Unconfirmed | undefined;
  readonly isResumed: boolean;
  readonly choices: Pick<Choices, 'exclude' | 'sourceOnly'>;
  private readonly directory: string;
  private readonly kept: Originals;
  private admitted: Set<string> | undefined;

  constructor(
    home: string,
    roomId: string,
    private readonly state: Omit<State, 'version' | 'marks'>,
    mayResume: boolean,
    private readonly failed: (error: unknown) => void,
  ) {
    const all = join(home, 'folders');
    for (const name of readdirSync(all)) {
      try {
        tidy(join(all, name));
      } catch {
        // Another process is tidying too, or the next one can try again.
      }
    }
    this.directory = join(all, nameFor(`${roomId} ${state.root}`));
    this.kept = originalsIn(this.directory);
    const stored = readState(this.directory);
    this.isResumed = mayResume && stored?.inode === state.inode;
    // What was left out stays left out, also when the command is given again without its options.
    const exclude = [...new Set([...(stored?.exclude ?? []), ...(state.exclude ?? [])])];
    this.choices = { exclude, sourceOnly: state.sourceOnly || stored?.sourceOnly };
    if (!this.isResumed) forget(this.directory);
    mkdirSync(join(this.directory, 'bases'), { recursive: true });
    if (this.isResumed) this.load(stored?.marks ?? []);
  }

  /** Where the overwritten and deleted files are, once there are any. */
  get originals(): string | undefined {
    return this.kept.exist ? this.kept.location : undefined;
  }

  admits(path: string): boolean {
    this.admitted ??= withFolders([...this.bases].filter(([, { admitted }]) => admitted).map(([path]) => path));
    return this.admitted.has(path);
  }

  setBase(path: string, base: Base | undefined): void {
    if (!!base?.admitted !== !!this.bases.get(path)?.admitted) this.admitted = undefined;
    if (base) this.bases.set(path, base);
    else this.bases.delete(path);
    this.departed.delete(path);
    const location = this.locate(path);
    if (base && base !== this.intents.get(path)) this.intend(path, base);
    this.intents.delete(path);
    this.write(() => (base ? renameSync(location + INTENT, location) : rmSync(location, { force: true })));
  }

  intend(path: string, base: Base | undefined): void {
    if (base) this.intents.set(path, base);
    else this.intents.delete(path);
    const location = this.locate(path) + INTENT;
    this.write(() => (base ? writeFileSync(location, recordOf(path, base)) : rmSync(location, { force: true })));
  }

  depart(path: string): void {
    const base = this.bases.get(path) as Base;
    this.admitted = base.admitted ? undefined : this.admitted;
    this.bases.delete(path);
    this.departed.set(path, base);
    this.write(() => replaceFile(this.locate(path), recordOf(path, base, true)));
  }

  setMarks(paths: Iterable<string>, mark: 'waiting' | 'local' | undefined): void {
    const all = [...paths];
    for (const path of all) mark ? this.marks.set(path, mark) : this.marks.delete(path);
    if (all.length > 0) this.save();
  }

  /** From here on, a later start resumes. */
  save(): void {
    const state: State = { ...this.state, ...this.choices, version: VERSION, marks: [...this.marks] };
    this.write(() => replaceFile(join(this.directory, 'state.json'), JSON.stringify(state)));
  }

  keepOriginal(path: string, data: Uint8Array): void {
    this.kept.keep(path, data);
  }

  setUnconfirmed(commit: Unconfirmed | undefined): void {
    if (!commit && !this.unconfirmed) return;
    this.unconfirmed = commit;
    const location = join(this.directory, UNCONFIRMED);
    this.write(() => (commit ? writeFileSync(location, serialize(commit)) : rmSync(location, { force: true })));
  }

  /** Once the room is gone, only the originals are of use. */
  forget(): void {
    this.write(() => forget(this.directory));
  }

  private write(action: () => void): void {
    try {
      action();
    } catch (error) {
      this.failed(error);
    }
  }

  private locate(path: string): string {
    return join(this.directory, 'bases', nameFor(path));
  }

  private load(marks: State['marks']): void {
    for (const [path, mark] of marks) this.marks.set(path, mark);
    this.unconfirmed = readUnconfirmed(this.directory);
    for (const name of readdirSync(join(this.directory, 'bases')).filter((name) => !name.endsWith('.tmp'))) {
      const record = readRecord(readFileSync(join(this.directory, 'bases', name)));
      const kept = name.endsWith(INTENT) ? this.intents : record?.departed ? this.departed : this.bases;
      if (record) kept.set(record.path, record.base);
    }
  }
}
