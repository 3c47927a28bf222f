import { splitLines } from '@crabrix/project';
import { CrabrixError } from '@crabrix/protocol';
import { Replica } from '../../../packages/project/src/document/replica.fixture.ts';
import { Dice } from '../../simulation/dice.ts';
import { seedEntropy } from '../../simulation/entropy.ts';
import { Crash, type Fault, Machine, type Surroundings } from './machine.ts';

const STEPS = 60;
const PATHS = ['a.rs', 'b.rs', 'src/c.rs', 'src/d.rs', 'held.toml'];
/** Each line has a character of its own, so that it can be found however it has been merged. */
const FIRST_MARK = 0x4e00;
const SHAPES = ['// @\n', '    let @ = 1;\n', 'pub fn @() -> Result<(), Error> {\n', '@\n\n', 'fn @() {\n}\n'];

const marksIn = (text = '') => text.match(/[\u4e00-\u9fff]/g) ?? [];

class Simulation implements Surroundings {
  readonly room: Replica;
  readonly machines: Machine[];
  readonly violations: string[] = [];
  /** Who wrote each line. */
  private readonly authors = new Map<string, string>();
  /** Lines that someone who saw them removed, or whose loss was announced and shown to be undoable. */
  private readonly removed = new Set<string>();
  /** Lines that may end in the recovery list, since their file was deleted by someone who had not seen them. */
  private readonly recoverable = new Set<string>();
  /** Each person's editor, which reloads only when told to. */
  private readonly buffers = new Map<string, string>();
  private clock = 0;
  private isCalm = true;
  private isAccepting = false;

  constructor(
    private readonly dice: Dice,
    readonly fault: Fault | undefined,
    private readonly trace: (line: string) => void,
  ) {
    const start = () => Array.from({ length: 4 }, () => this.line('start')).join('');
    this.room = Replica.of({ 'a.rs': start(), 'src/c.rs': start(), 'held.toml': start() });
    this.machines = ['left', 'right'].map((name) => new Machine(name, this));
  }

  now = () => this.clock;

  mishap(chance: number) {
    return !this.isCalm && this.dice.chance(chance);
  }

  meanwhile() {
    if (this.mishap(0.15)) this.type();
    if (this.mishap(0.15)) this.save(this.dice.pick(this.machines));
  }

  written({ name }: Machine, path: string, before: string | undefined, after: string | undefined) {
    this.trace(`  ${name} gets ${path}: ${JSON.stringify(after)}`);
    if (path.endsWith('.toml') && !this.isAccepting)
      this.violations.push(`${path} reached ${name} unasked, over ${before}`);
  }

  async run() {
    this.isCalm = false;
    for (let step = 0; step < STEPS; step++) await this.step(this.dice.pick(this.machines));
    this.isCalm = true;
    for (let round = 0; round < 6; round++) {
      for (const machine of this.machines) {
        machine.isOnline = true;
        machine.rescan();
        await this.pass(machine);
        await this.answer(machine, 'accept');
      }
    }
    this.judge();
  }

  private async step(machine: Machine) {
    const { dice } = this;
    this.clock += dice.pick([10, 1000, 20_000]);
    const actions: [number, () => unknown][] = [
      [30, () => this.pass(machine)],
      [20, () => this.save(machine)],
      [12, () => this.type()],
      [5, () => this.rearrangeDisk(machine)],
      [4, () => this.rearrangeRoom()],
      [4, () => this.answer(machine, dice.chance(0.8) ? 'accept' : 'reject')],
      [3, () => machine.rescan()],
      [2, () => machine.restart()],
      [3, () => Object.assign(machine, { isOnline: dice.chance(0.6) })],
    ];
    await dice.pick(actions.flatMap(([weight, action]) => Array<() => unknown>(weight).fill(action)))();
  }

  private line(author: string) {
    const mark = String.fromCharCode(FIRST_MARK + this.authors.size);
    this.authors.set(mark, author);
    return this.dice.pick(SHAPES).replace('@', mark);
  }

  private forgive(text: string | undefined) {
    for (const mark of marksIn(text)) this.removed.add(mark);
  }

  /** Adds, removes or replaces a line that the author is looking at. */
  private edit(text: string, author: string) {
    const lines = splitLines(text);
    const index = this.dice.pick([...lines.keys(), lines.length]);
    const how = this.dice.pick(['add', 'add', 'replace', 'remove']);
    const old = how === 'add' ? '' : (lines[index] ?? '');
    this.forgive(old);
    return { at: lines.slice(0, index).join('').length, old, added: how === 'remove' ? '' : this.line(author) };
  }

  private type() {
    const { files } = this.room.view();
    if (files.length === 0) return;
    const file = this.dice.pick(files);
    const { at, old, added } = this.edit(file.text, 'typist');
    const text = this.room.text(file.id)!;
    text.delete(at, old.length);
    text.insert(at, added);
    this.trace(`typist: ${file.path}: ${JSON.stringify(text.toString())}`);
  }

  private save(machine: Machine) {
    const path = this.dice.pick(PATHS);
    const [key, onDisk] = [`${machine.name} ${path}`, machine.files.get(path)];
    const buffer = (this.dice.chance(0.35) ? this.buffers.get(key) : undefined) ?? onDisk ?? '';
    const { at, old, added } = this.dice.chance(0.9) ? this.edit(buffer, machine.name) : { at: 0, old: '', added: '' };
    const text = buffer.slice(0, at) + added + buffer.slice(at + old.length);
    this.buffers.set(key, text);
    // Saving over one's own lines, or those that one began with, is between a person and their editor.
    const isOwn = (mark: string) => [machine.name, 'start'].includes(this.authors.get(mark)!);
    this.forgive(
      marksIn(onDisk)
        .filter((mark) => isOwn(mark) && !text.includes(mark))
        .join(''),
    );
    machine.change(path, text);
    this.trace(`${machine.name} saves ${path}${buffer === (onDisk ?? '') ? '' : ', stale'}: ${JSON.stringify(text)}`);
  }

  private rearrangeDisk(machine: Machine) {
    const [from, to] = [this.dice.pick(PATHS), this.dice.pick(PATHS)];
    const text = machine.files.get(from);
    if (text === undefined) return;
    // What a stale editor has just saved over goes with the file, into the room's recovery list.
    const overwritten = marksIn(Buffer.from(machine.bases.get(from)?.data ?? []).toString()).filter(
      (mark) => !text.includes(mark),
    );
    for (const mark of overwritten) this.recoverable.add(mark);
    if (machine.files.has(to)) this.forgive(text);
    else machine.change(to, text);
    machine.change(from, undefined);
    // The editor follows what its own person does.
    for (const path of [from, to]) this.buffers.delete(`${machine.name} ${path}`);
    this.trace(`${machine.name} moves or deletes ${from} (${to})`);
  }

  private rearrangeRoom() {
    const [from, path] = [this.dice.pick(PATHS), this.dice.pick(PATHS)];
    const { texts } = this.room;
    if (!(from in texts)) this.room.operate([{ kind: 'create', path: from, text: this.line('typist') }]);
    else if (!(path in texts)) this.room.operate([{ kind: 'move', file: { path: from }, path }]);
    else {
      this.forgive(texts[from]);
      this.room.operate([{ kind: 'delete', file: { path: from } }]);
    }
    this.trace(`typist: ${JSON.stringify(this.room.texts)}`);
  }

  private async survive(machine: Machine, work: () => Promise<unknown>) {
    if (!machine.isOnline) return;
    if (!this.mishap(0.2)) machine.catchUp();
    let hasCrashed = false;
    machine.copies.clear();
    await work().catch((error) => {
      this.trace(`  ${machine.name} fails: ${error.code ?? 'crash'}`);
      hasCrashed = error instanceof Crash;
      if (!hasCrashed && !(error instanceof CrabrixError)) throw error;
    });
    if (!hasCrashed) return this.hear(machine);
    // The key died with the process, and the kept original is the way back.
    for (const { kind, paths } of machine.notices.splice(0)) {
      if (kind === 'revert' || kind === 'rewrite') this.forgive(machine.copies.get(paths[0]!));
    }
    machine.restart();
  }

  private pass(machine: Machine) {
    return this.survive(machine, () => machine.synchronizer.pass());
  }

  private async answer(machine: Machine, answer: 'accept' | 'reject') {
    const { held } = machine.synchronizer;
    if (held.length === 0) return;
    this.trace(`${machine.name} answers: ${answer}`);
    if (answer === 'reject')
      for (const { change } of held) this.forgive(Buffer.from(change.after?.data ?? []).toString());
    this.isAccepting = answer === 'accept';
    await this.survive(machine, () => machine.synchronizer[answer](held.map(({ hash }) => hash)));
    this.isAccepting = false;
  }

  /** A loss that is announced is forgiven only once the other reading has really brought the lines back. */
  private async hear(machine: Machine) {
    const wasCalm = this.isCalm;
    this.isCalm = true;
    const everything = () => marksIn(Object.values(this.room.texts).join(''));
    for (let notice = machine.notices.shift(); notice; notice = machine.notices.shift()) {
      this.trace(
        `  ${machine.name} hears: ${notice.message} ${notice.kind === 'sent' ? JSON.stringify(this.room.texts) : ''}`,
      );
      if (notice.kind !== 'revert' && notice.kind !== 'rewrite') continue;
      // One answer covers every save of the file so far, and a second would take it back.
      await machine.synchronizer.pass();
      const [path] = notice.paths;
      if (machine.notices.some(({ kind, paths }) => (kind === 'revert' || kind === 'rewrite') && paths[0] === path))
        continue;
      await machine.synchronizer.reread(path);
      if (this.dice.chance(0.5)) continue;
      const restored = everything();
      await machine.synchronizer.reread(path);
      const left = new Set(everything());
      this.forgive(restored.filter((mark) => !left.has(mark)).join(''));
    }
    this.isCalm = wasCalm;
  }

  private judge() {
    const { texts, view } = { texts: this.room.texts, view: this.room.view() };
    const sorted = (files: Iterable<[string, string]>) => JSON.stringify([...files].sort());
    for (const { name, files } of this.machines) {
      const [own, shared] = [sorted(files), sorted(Object.entries(texts))];
      if (own !== shared) this.violations.push(`${name} has ${own}, and the room ${shared}`);
    }
    // Typing that crosses a deletion stays with its file, in the recovery list that everyone sees.
    const typed = marksIn(view.recovery.map(({ text }) => text).join('')).filter(
      (mark) => this.authors.get(mark) === 'typist' || this.recoverable.has(mark),
    );
    const kept = new Set([...marksIn(Object.values(texts).join('')), ...typed]);
    for (const [mark, author] of this.authors) {
      if (!kept.has(mark) && !this.removed.has(mark))
        this.violations.push(`The line ${mark} by ${author} has vanished`);
    }
  }
}

/** Two people with folders and one who types, through missed events, crashes and outages. Gives what went wrong. */
export async function simulate(
  seed: number,
  { fault, trace = () => {} }: { fault?: Fault; trace?(line: string): void } = {},
) {
  seedEntropy(seed);
  const simulation = new Simulation(new Dice(seed), fault, trace);
  await simulation.run();
  return simulation.violations;
}
