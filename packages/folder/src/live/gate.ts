import { foldPath, type ProjectView } from '@crabrix/project';
import { planSave, widensIgnoreRules } from '@crabrix/project/folder';
import type { Danger } from '../guard/guard.ts';
import { isHidden } from '../guard/kinds.ts';
import type { Incoming } from '../reconcile/incoming.ts';
import type { Version } from '../reconcile/state.ts';
import { Hold } from './held.ts';

/** More deletions than this within a minute are held. */
const MAX_DELETIONS = 10;
const DELETIONS_MS = 60_000;

/** Gives the reason to hold a path, if there is one. */
export type Judge = (view: ProjectView) => (path: string) => Danger | undefined;

export interface Verdicts {
  passed: Incoming[];
  refused: Incoming[];
}

const textOf = (version: Version | undefined): string => new TextDecoder().decode(version?.data);

function widens({ path, before, after, source }: Incoming): boolean {
  const isRules = (name: string): boolean => /(^|\/)\.gitignore$/.test(foldPath(name));
  if (source && isRules(source.path) && widensIgnoreRules(textOf(source.base), '')) return true;
  return isRules(path) && widensIgnoreRules(textOf(before), textOf(after));
}

function isProgram({ path, before, after, source }: Incoming): boolean {
  const old = source?.base ?? before;
  if (!after?.executable) return !!old?.executable;
  // Some file systems call every file executable. A script that loses its first line is still run, by the shell.
  const isScript = [old, after].some((version) => /^#!(?!\s*\[)/.test(textOf(version)));
  return !old?.executable || !path.endsWith('.rs') || isScript;
}

/** The one way from the room to the disk. */
export class Gate {
  readonly held = new Map<string, Hold>();
  /** Hashes that the owner has accepted. */
  readonly accepted = new Set<string>();
  private deletedAt: number[] = [];

  constructor(
    private readonly judge: Judge,
    private readonly acceptsAll: boolean,
  ) {}

  /** The first copy into an empty folder is whole, apart from what `save` would set aside. */
  admitWhole(changes: Incoming[], view: ProjectView): Verdicts {
    const { files } = planSave(view.files.filter(({ loaded }) => loaded));
    const aside = new Set(files.filter(({ path, file }) => path !== file.path).map(({ file }) => file.path));
    const whole = changes.filter(({ path }) => !aside.has(path));
    for (const { after } of whole) if (after) after.admitted = true;
    const rest = this.admit(
      [...aside],
      changes.filter(({ path }) => aside.has(path)),
      view,
      0,
    );
    return { passed: [...whole, ...rest.passed], refused: rest.refused };
  }

  /** `changes` are all that the room has for the `looked` paths, so any other hold on those is over. */
  admit(looked: Iterable<string>, changes: Incoming[], view: ProjectView, now: number): Verdicts {
    const wasMany = new Set([...this.held].filter(([, { kind }]) => kind === 'deletions').map(([path]) => path));
    for (const path of looked) if (this.held.get(path)?.kind !== 'difference') this.held.delete(path);
    const verdicts: Verdicts = { passed: [], refused: [] };
    if (changes.length === 0) return verdicts;

    this.deletedAt = this.deletedAt.filter((at) => now - at < DELETIONS_MS);
    const deletions = new Set([...wasMany, ...changes.filter(({ after }) => !after).map(({ path }) => path)]);
    const areMany = deletions.size + this.deletedAt.length > MAX_DELETIONS;
    const dangerOf = this.acceptsAll ? (): Danger => ({ reason: 'it is not judged' }) : this.judge(view);
    for (const change of changes) {
      const { path, before, after, source } = change;
      const danger: Danger | false =
        dangerOf(path) ?? (source && dangerOf(source.path)) ?? (isProgram(change) && { reason: 'it is executable' });
      const isOfMany = !after && (areMany || wasMany.has(path));
      const hold = isOfMany
        ? new Hold(change, 'many files are deleted at once', 'deletions')
        : danger && new Hold(change, danger.reason, 'guarded', danger.drawsIn);
      if (widens(change)) verdicts.refused.push(change);
      else if (hold && !this.acceptsAll && !this.accepted.has(hold.hash)) this.held.set(path, hold);
      else {
        if (after && !before && isHidden(path)) after.admitted = true;
        if (!hold && !after) this.deletedAt.push(now);
        verdicts.passed.push(change);
      }
    }
    return verdicts;
  }
}
