import { createWasmEngine } from '@crabrix/engine/browser';
import { CrabrixError } from '@crabrix/protocol';
import {
  type Grant,
  type GrantRequest,
  type Host,
  type HostListing,
  type Job,
  type Operation,
  OWN,
  Previews,
  type Progress,
  REQUEST_MS,
  type Runtime,
} from '@crabrix/runtime';
import { batch, computed, type Signal, signal } from '@preact/signals';
import type { Editor } from '../editor/editor.ts';
import { inOneLine } from '../explanation.ts';
import { HOME } from '../relay.ts';
import type { Session } from '../room/session.ts';
import { report } from '../ui/toasts.tsx';
import { Marks } from './marks.ts';
import type { Shown } from './shown.ts';

const PAGE_OPERATIONS: Operation[] = ['run', 'test', 'debug'];
const REDRAW_MS = 50;

/** Running code from the page: on this device, on another's, and on this one for others. */
export class Runner {
  readonly host: Host;
  readonly marks: Marks;
  readonly shown = signal<Shown | undefined>(undefined);
  readonly progress = signal<Progress | undefined>(undefined);
  /** Rises as the shown job prints. */
  readonly printed = signal(0);
  /** Why the last attempt to start did not. */
  readonly problem = signal('');
  readonly stdin = signal('');
  readonly tab = signal<'Output' | 'Input'>('Output');
  readonly hosts = signal<HostListing[]>([]);
  readonly requests = signal<GrantRequest[]>([]);
  readonly grants = signal<Grant[]>([]);
  /** A host's fingerprint, or `self`. */
  readonly target = signal(OWN.fingerprint);
  /** Set while another host's person is deciding. */
  readonly asking = signal<{ name: string; giveUp: AbortController } | undefined>(undefined);
  readonly isBusy = computed(() => !!this.asking.value || this.progress.value?.outcome === null);
  /** From a debug job's first pause to its end. */
  readonly isDebugging = computed(() => !!this.progress.value?.pauses && this.isBusy.value);
  private unfollow: (() => void) | undefined;
  private starting = false;

  constructor(
    readonly session: Session,
    readonly editor: Editor,
    readonly runtime: Runtime,
  ) {
    const engine = createWasmEngine(`${HOME}toolchain/`);
    this.host = runtime.hostWith(engine, { offered: crossOriginIsolated });
    this.marks = new Marks(session, editor, () => this.sendBreakpoints());
    // It puts others' runs into the activity list.
    new Previews(session.room);
    const freeze = (): void => runtime.freeze();
    document.addEventListener('freeze', freeze);
    session.untilClosed(
      () => document.removeEventListener('freeze', freeze),
      () => engine.close(),
      () => runtime.close(),
      () => this.unfollow?.(),
      runtime.on('change', () => this.list()),
      this.host.on('job', (job) => this.show(job, { requester: job.grant?.name })),
    );
    this.list();
  }

  /** Starts over if this person's own job is still going. */
  async start(operation: Operation): Promise<void> {
    if (this.starting) return;
    this.starting = true;
    batch(() => {
      this.problem.value = '';
      this.tab.value = 'Output';
      this.session.pane.value = 'output';
    });
    try {
      const shown = this.shown.value;
      if (shown && !shown.requester) await shown.job.stop();
      const host = this.hosts.value.find(({ fingerprint }) => fingerprint === this.target.value);
      if (host) await this.obtainGrant(host, operation);
      else if (this.target.value !== OWN.fingerprint) {
        // Falling back unasked could start a large download on a phone.
        throw new CrabrixError('RUNTIME_UNAVAILABLE', 'The device you chose is no longer here.', {
          action: 'Choose another under “Run on”.',
        });
      }
      const order = { operation, stdin: this.stdin.value, breakpoints: this.marks.breakpoints() };
      const job = await this.runtime.start(host?.fingerprint ?? OWN.fingerprint, order);
      if (host) this.show(job, { host: host.name });
    } catch (error) {
      if (!this.asking.value?.giveUp.signal.aborted) this.problem.value = inOneLine(error);
    } finally {
      this.starting = false;
      this.asking.value = undefined;
    }
  }

  stop(): void {
    const { asking, shown } = this;
    if (asking.value) {
      asking.value.giveUp.abort();
      // Takes the request off the other person's screen.
      this.runtime.controller.releaseAll();
    } else if (shown.value?.host) shown.value.job.stop().catch(report);
    else this.host.stop();
  }

  step(mode: 'into' | 'over' | 'out' | 'continue'): void {
    const { job, requester } = this.shown.value ?? {};
    if (job?.progress.pause && !requester) (mode === 'continue' ? job.continue() : job.step(mode)).catch(report);
  }

  private async obtainGrant(
    { fingerprint, name, operations, grant }: HostListing,
    operation: Operation,
  ): Promise<void> {
    if (grant?.operations.includes(operation)) return;
    const giveUp = new AbortController();
    this.asking.value = { name, giveUp };
    const wanted = PAGE_OPERATIONS.filter((one) => one === operation || operations.includes(one));
    const target = this.runtime.controller.target(fingerprint);
    if ((await target.request(wanted, { waitMs: REQUEST_MS, signal: giveUp.signal })) !== 'granted') {
      throw new CrabrixError('ACCESS_DENIED', `${name} did not allow it.`, {
        action: 'Ask again, or run it elsewhere.',
      });
    }
    this.asking.value = undefined;
  }

  private sendBreakpoints(): void {
    const { job, requester } = this.shown.value ?? {};
    if (job?.operation === 'debug' && !job.ended && !requester)
      job.setBreakpoints(this.marks.breakpoints()).catch(report);
  }

  private list(): void {
    const update = <Item>(list: Signal<Item[]>, items: Item[]): void => {
      if (JSON.stringify(items) !== JSON.stringify(list.peek())) list.value = items;
    };
    batch(() => {
      update(this.hosts, this.session.room.link.mode === 'edit' ? this.runtime.controller.hosts : []);
      update(this.requests, this.host.grants.requests);
      update(this.grants, this.host.grants.live);
    });
  }

  private show(job: Job, by: Pick<Shown, 'requester' | 'host'>): void {
    const before = this.shown.value;
    // An own job elsewhere keeps the pane, since that is the only place to stop or step it.
    if (by.requester && before?.host && !before.job.ended) return;
    this.unfollow?.();
    const shown = { job, source: this.session.currentView(), ...by };
    let timer: ReturnType<typeof setTimeout> | undefined;
    let pauses = 0;
    const draw = (): void => {
      clearTimeout(timer);
      timer = undefined;
      const { pause } = job.progress;
      batch(() => {
        this.shown.value = shown;
        this.progress.value = job.progress;
        this.printed.value++;
        this.marks.show(shown);
      });
      if (!pause || by.requester || pauses === job.progress.pauses) return;
      pauses = job.progress.pauses;
      this.editor.reveal(pause.location.path, pause.location.line);
    };
    const unsubscribe = job.on('change', () => {
      if (job.progress.state !== this.progress.peek()?.state || job.atRest) draw();
      else timer ??= setTimeout(draw, REDRAW_MS);
    });
    this.unfollow = () => {
      clearTimeout(timer);
      unsubscribe();
    };
    this.problem.value = '';
    draw();
  }
}
