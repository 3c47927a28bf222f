import { createWasmEngine } from '@crabrix/engine/browser';
import type { ProjectView } from '@crabrix/project';
import {
  type Grant,
  type GrantRequest,
  type Host,
  type HostListing,
  OWN,
  Previews,
  type Progress,
  type Runtime,
} from '@crabrix/runtime';
import { batch, computed, effect, type Signal, signal, untracked } from '@preact/signals';
import type { Editor } from '../editor/editor.ts';
import { HOME } from '../relay.ts';
import type { Session } from '../room/session.ts';
import { notify, report } from '../ui/toasts.tsx';
import { Checker, differs } from './checker.ts';
import { Choices, mayReadInput } from './choices.ts';
import { CAN_RUN_HERE, Devices } from './devices.ts';
import { type Place, placeNow } from './marks/mapping.ts';
import { Marks } from './marks/marks.ts';
import type { Shown, Wish } from './shown.ts';
import { TestResults } from './test-results.ts';
import { warmUp } from './warm-up.ts';
import { refusalWords, remarkOn } from './wording.ts';

const REDRAW_MS = 50;
const TOOLCHAIN_URL = `${HOME}toolchain/`;

export type Tab = 'Output' | 'Tests' | 'Problems' | 'Input' | 'Options';

/** Why the last attempt to start did not. */
export interface Problem {
  wish: Wish;
  text: string;
  /** The device that is busy. The problem ends when it is free. */
  busy?: string;
}

/** Running code from the page: on this device, on another's, and on this one for others. */
export class Runner {
  readonly host: Host;
  readonly marks: Marks;
  readonly devices: Devices;
  readonly checker: Checker;
  readonly choices = new Choices();
  readonly tests = new TestResults();
  readonly shown = signal<Shown | undefined>(undefined);
  readonly progress = signal<Progress | undefined>(undefined);
  /** Rises as the shown job prints. */
  readonly printed = signal(0);
  readonly problem = signal<Problem | undefined>(undefined);
  readonly tab = signal<Tab>('Output');
  readonly requests = signal<GrantRequest[]>([]);
  readonly grants = signal<Grant[]>([]);
  /** From a press until the job is taken or refused. The last job's result is not this one's. */
  readonly isStarting = signal(false);
  readonly isBusy = computed(() => !!this.devices.asking.value || this.progress.value?.outcome === null);
  /** From a debug job's first pause to its end. */
  readonly isDebugging = computed(() => !!this.progress.value?.pauses && this.isBusy.value);
  private readonly stopWarmUp: (() => void) | undefined;
  private unfollow: (() => void) | undefined;

  constructor(
    readonly session: Session,
    readonly editor: Editor,
    readonly runtime: Runtime,
  ) {
    const engine = createWasmEngine(TOOLCHAIN_URL);
    this.host = runtime.hostWith(engine, { offered: CAN_RUN_HERE });
    this.devices = new Devices(session, runtime);
    this.marks = new Marks(session, editor, () => this.sendBreakpoints());
    // This engine's older compiler is no judge of code that runs on another's.
    const isChecking = (): boolean =>
      !this.isBusy.peek() && !this.isStarting.peek() && this.devices.target.peek() === OWN.fingerprint;
    const checkOptions = () => (isChecking() ? this.choices.optionsFor({ operation: 'check' }, false) : undefined);
    this.checker = new Checker(session, engine, checkOptions);
    // It puts others' runs into the activity list.
    new Previews(session.room);
    const freeze = (): void => runtime.freeze();
    const check = (): void => this.checker.later();
    document.addEventListener('freeze', freeze);
    document.addEventListener('visibilitychange', check);
    session.untilClosed(
      () => document.removeEventListener('freeze', freeze),
      () => document.removeEventListener('visibilitychange', check),
      () => this.checker.yieldTo(),
      () => this.stopWarmUp?.(),
      () => engine.close(),
      () => runtime.close(),
      () => this.unfollow?.(),
      runtime.on('change', () => this.list()),
      this.host.on('job', (job) => {
        if (job.grant) this.show({ job, source: session.currentView(), requester: job.grant.name, interpreted: true });
      }),
      effect(() => {
        const { doc } = session.live.value;
        doc.on('update', check);
        return () => doc.off('update', check);
      }),
      effect(() => {
        const findings = this.checker.findings.value;
        if (findings) untracked(() => this.marks.show(findings));
      }),
    );
    this.list();
    // After the list, which may choose a host.
    if (this.isLikelyToRunHere()) this.stopWarmUp = warmUp(engine, TOOLCHAIN_URL);
  }

  /** Starts over if this person's own job is still going. */
  async start(wish: Wish): Promise<void> {
    if (this.isStarting.value) return;
    this.isStarting.value = true;
    batch(() => {
      this.problem.value = undefined;
      if (wish.operation !== 'test' || this.tab.value !== 'Tests') this.tab.value = 'Output';
      this.session.pane.value = 'output';
    });
    let host: HostListing | undefined;
    try {
      host = this.devices.hostFor(wish.operation);
      const shown = this.shown.value;
      if (shown?.wish) await shown.job.stop();
      if (!host || (await this.devices.obtainGrant(host, wish.operation))) await this.order(wish, host);
    } catch (error) {
      const other = host ? undefined : this.host.busy && this.host.job?.grant?.name;
      const isBusy =
        other || this.devices.hosts.value.some((each) => each.fingerprint === host?.fingerprint && each.busy);
      const text = other
        ? `${other} is running a job on this device, which runs one at a time.`
        : refusalWords(error, host?.name);
      batch(() => {
        this.problem.value = { wish, text, busy: isBusy ? (host ?? OWN).fingerprint : undefined };
        this.tab.value = 'Output';
      });
    } finally {
      this.isStarting.value = false;
    }
  }

  /** Runs there from now on, starting with this wish. */
  moveTo({ fingerprint }: HostListing, wish: Wish): void {
    this.devices.choose(fingerprint);
    void this.start(wish);
  }

  stop(): void {
    const shown = this.shown.value;
    if (this.devices.asking.value) this.devices.cancelRequest();
    else if (shown?.host) shown.job.stop().catch(report);
    else this.host.stop();
  }

  step(mode: 'into' | 'over' | 'out' | 'continue'): void {
    const { job, wish } = this.shown.value ?? {};
    if (job?.progress.pause && wish) (mode === 'continue' ? job.continue() : job.step(mode)).catch(report);
  }

  /** Whatever draws this is drawn again as the project changes. */
  hasChangedSince(source: ProjectView): boolean {
    // The session's view may be older than the source of a job that has just started.
    return differs(source, this.session.view.value) && differs(source, this.session.currentView());
  }

  /** Opens a place that a job named, wherever edits have moved it since. */
  goTo(source: ProjectView, place: Place): void {
    placeNow(this.session, source, place).then((now) => {
      if (now) this.editor.goTo(now.path, now.line, now.column);
      else notify({ text: `${place.path} has been deleted since.`, problem: true });
    }, report);
  }

  /** Most viewers only read, and a phone or tablet can ill spare the memory. */
  private isLikelyToRunHere(): boolean {
    const runsHere = CAN_RUN_HERE && this.devices.target.peek() === OWN.fingerprint;
    return runsHere && this.session.canEdit.peek() && !document.hidden && !matchMedia('(pointer: coarse)').matches;
  }

  private async order(wish: Wish, host: HostListing | undefined): Promise<void> {
    const source = this.session.currentView();
    const options = this.choices.optionsFor(wish, mayReadInput(source, !!host?.cargo));
    const breakpoints = wish.operation === 'debug' ? this.marks.breakpoints.in(source) : undefined;
    this.stopWarmUp?.();
    this.checker.yieldTo(source);
    const job = await this.runtime.start((host ?? OWN).fingerprint, {
      ...options,
      operation: wish.operation,
      breakpoints,
    });
    this.show({ job, source, wish, host: host?.name, interpreted: host?.engine !== 'native' });
  }

  private sendBreakpoints(): void {
    const { job, wish, source } = this.shown.value ?? {};
    if (wish?.operation === 'debug' && source && job && !job.ended) {
      job.setBreakpoints(this.marks.breakpoints.in(source)).catch(report);
    }
  }

  private list(): void {
    const update = <Item>(list: Signal<Item[]>, items: Item[]): void => {
      if (JSON.stringify(items) !== JSON.stringify(list.peek())) list.value = items;
    };
    const hosts = this.session.room.link.mode === 'edit' ? this.runtime.controller.hosts : [];
    const awaited = this.problem.peek()?.busy;
    const own = { fingerprint: OWN.fingerprint, busy: this.host.busy };
    batch(() => {
      this.devices.list(hosts);
      update(this.requests, this.host.grants.requests);
      update(this.grants, this.host.grants.live);
      if (awaited && ![own, ...hosts].some(({ fingerprint, busy }) => busy && fingerprint === awaited)) {
        this.problem.value = undefined;
      }
    });
  }

  private show(shown: Shown): void {
    const { job, source, wish } = shown;
    const before = this.shown.value;
    // An own job elsewhere keeps the pane, since that is the only place to stop or step it.
    if (!wish && before?.host && !before.job.ended) return;
    this.unfollow?.();
    this.checker.yieldTo(source);
    let timer: ReturnType<typeof setTimeout> | undefined;
    let drawn: Progress | undefined;
    const draw = (): void => {
      clearTimeout(timer);
      timer = undefined;
      batch(() => {
        this.shown.value = shown;
        this.progress.value = job.progress;
        this.printed.value++;
        this.marks.showJob(shown);
        this.tests.take(shown);
      });
      if (job.ended) this.checker.later();
      if (wish) this.lead(shown, drawn);
      drawn = job.progress;
    };
    const unsubscribe = job.on('change', () => {
      if (job.progress.state !== this.progress.peek()?.state || job.atRest) draw();
      else timer ??= setTimeout(draw, REDRAW_MS);
    });
    this.unfollow = () => {
      clearTimeout(timer);
      unsubscribe();
    };
    this.problem.value = undefined;
    draw();
  }

  /** Brings what has just happened in this person's own job into view. */
  private lead(shown: Shown, before: Progress | undefined): void {
    const { job, source } = shown;
    const { pause, pauses, outcome, ending, tests } = job.progress;
    if (pause && pauses !== before?.pauses) {
      placeNow(this.session, source, pause.location).then(
        (now) => now && this.editor.reveal(now.path, now.line),
        report,
      );
    }
    if (job.operation === 'test' && tests && !before?.tests && this.tab.value === 'Output') this.tab.value = 'Tests';
    if (!outcome || before?.outcome) return;
    const isListed = outcome === 'ok' || outcome === 'incomplete' || !!tests?.failed || !!tests?.ignored;
    if (job.operation === 'test' && this.tab.value === 'Tests' && !(tests && isListed)) this.tab.value = 'Output';
    // A phone shows one pane, and a debug run is followed in the code's. Whoever is typing stays there.
    if (pauses === 0 || this.session.pane.value !== 'code') return;
    if (ending === 'source-changed') notify({ text: remarkOn(shown) });
    else this.session.pane.value = 'output';
  }
}
