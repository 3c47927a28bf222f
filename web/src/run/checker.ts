import { changedFiles, type ProjectView } from '@crabrix/project';
import type { Diagnostic, Engine, EngineJob, JobOptions } from '@crabrix/runtime';
import { signal } from '@preact/signals';
import type { Session } from '../room/session.ts';
import type { Findings } from './marks/findings.ts';

/** A pause in typing. */
const PAUSE_MS = 700;

/** Only these say something about the code. Anything else is for a Run to explain. */
const VERDICTS = ['ok', 'incomplete', 'compile-error'];

/**
 * Errors as you type. It goes straight to this tab's engine, so it takes no host's one slot and nobody is told of it.
 * It waits until there has been a job and that engine is loaded, and runs nothing of the project.
 */
export class Checker {
  /** Of the last check, until the next job starts. */
  readonly findings = signal<Findings | undefined>(undefined);
  private known: ProjectView | undefined;
  private timer: ReturnType<typeof setTimeout> | undefined;
  private check: { job?: EngineJob } | undefined;

  constructor(
    private readonly session: Session,
    private readonly engine: Engine,
    /** Undefined while no check is wanted. */
    private readonly options: () => JobOptions | undefined,
  ) {}

  /** Call it at every change, and whenever a check may have become possible. */
  later(): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => void this.run(), PAUSE_MS);
  }

  /** Makes way for a job, whose own diagnostics are about this source. */
  yieldTo(source?: ProjectView): void {
    clearTimeout(this.timer);
    this.check?.job?.stop();
    this.check = undefined;
    this.known = source;
    this.findings.value = undefined;
  }

  private async run(): Promise<void> {
    const { session, engine, known } = this;
    const options = this.options();
    const source = session.currentView();
    if (!options || this.check || document.hidden || engine.readiness.state !== 'ready') return;
    if (!known || !differs(known, source)) return;
    const check: { job?: EngineJob } = {};
    this.check = check;
    const diagnostics: Diagnostic[] = [];
    const isLoaded = await session.room.load(source.files).then(
      () => true,
      () => false,
    );
    if (isLoaded && this.check === check) {
      const { files, entryFile, edition } = source;
      check.job = engine.start({ ...options, files, entryFile, edition, operation: 'check' }, (event) => {
        if (event.kind === 'diagnostic') diagnostics.push(event.diagnostic);
      });
    }
    const result = await check.job?.result;
    if (this.check !== check) return;
    this.check = undefined;
    this.known = source;
    this.findings.value = { source, diagnostics: VERDICTS.includes(result?.outcome ?? '') ? diagnostics : [] };
    if (differs(source, session.currentView())) this.later();
  }
}

export function differs(a: ProjectView, b: ProjectView): boolean {
  return a.entryFile !== b.entryFile || a.edition !== b.edition || changedFiles(a, b).length > 0;
}
