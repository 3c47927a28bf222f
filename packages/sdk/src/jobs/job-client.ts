import { setImmediate as nextTurn } from 'node:timers/promises';
import { findFile } from '@crabrix/project';
import { CrabrixError } from '@crabrix/protocol';
import {
  type Access,
  covers,
  GRANT_MS,
  type Job,
  KEPT_JOBS,
  type Operation,
  OWN,
  parseFingerprint,
  Refused,
  Runtime,
  type SourceLocation,
  type Target,
} from '@crabrix/runtime';
import type * as z from 'zod';
import type { jobArguments, requestArguments, startArguments } from '../arguments/jobs.ts';
import type { RoomSession } from '../session/session.ts';
import type { JobPage, JobStatus, RuntimeClient, RuntimeClients, RuntimeGrant, RuntimeRequest } from '../types/jobs.ts';
import type { Machine } from './machine.ts';
import { contentOf, jobPage, jobStatus } from './paging.ts';

const SELF = OWN.fingerprint;
const FALLBACK_OUTCOMES = ['unsupported', 'incomplete', 'timeout', 'engine-error'];
const MAX_PATHS = 16;
/** An interactive program that has printed nothing for this long is taken to wait for input. */
const QUIET_MS = 250;

const NO_CLIENTS =
  'Nobody offers to run code. Ask a person to open the edit link in a browser or to run `crabrix runner LINK`, or to start this client with --allow-run (in the library, allowRun: true).';
const NO_CLIENTS_FOR_VIEWER =
  'A viewer can run code only on its own machine. Ask your user to start this client with --allow-run (in the library, allowRun: true).';

const VERDICT_ACTIONS = {
  pending: 'The person has not answered yet. Request again with waitMs to keep waiting.',
  declined: 'The person declined the request. Do not repeat it unless they ask you to.',
  lapsed: 'The person did not answer in time. Ask them in a message before you request again.',
  left: 'The host left or reloaded before its person answered. List the runtime clients again, and request anew.',
};

const targetName = (given: string): string => (given === SELF ? SELF : parseFingerprint(given));

const printedBy = ({ stdout, stderr }: Job): number => stdout.length + stderr.length;

function publicGrant({ grant }: Access): RuntimeGrant | null {
  return (
    grant && { operations: [...grant.operations], expiresAt: grant.id ? new Date(grant.expiresAt).toJSON() : null }
  );
}

/** The library's side of running code, for one session. */
export class JobClient {
  private readonly jobs = new Map<string, { job: Job; target: string }>();

  private constructor(
    private readonly session: RoomSession,
    private readonly machine: Machine,
    private readonly runtime: Runtime,
  ) {
    session.room.on('connectionState', ({ name }) => name === 'closed' && runtime.host?.close());
  }

  static async open(session: RoomSession, machine: Machine): Promise<JobClient> {
    return new JobClient(session, machine, await Runtime.open(session.room));
  }

  async clients(): Promise<RuntimeClients> {
    const { controller, fingerprint } = this.runtime;
    const isEditor = this.session.room.link.mode === 'edit';
    if (this.machine.isUsable) await this.openHost();
    const { own } = this.runtime;
    await controller.settled();
    const listings = [
      ...(own ? [{ ...own.host.terms, ...own.access, fingerprint: SELF, name: 'This machine' }] : []),
      ...(isEditor ? controller.hosts : []),
    ];
    const fallback = own?.host.engine.fallback;
    const clients = listings.map((listing): RuntimeClient => {
      const { fingerprint, name, engine, version, operations, cargo, sandboxed, ready, busy, pending, download } =
        listing;
      const grant = publicGrant(listing);
      return {
        fingerprint,
        name,
        engine,
        version,
        operations,
        cargo,
        sandboxed,
        ready,
        busy,
        grant,
        pending,
        ...(download && { download }),
        ...(fingerprint === SELF && fallback && { fallback }),
      };
    });
    const { revision, files } = this.session.handOut();
    return {
      controller: fingerprint,
      source: {
        revision,
        paths: files.slice(0, MAX_PATHS).map(({ path }) => path),
        ...(files.length > MAX_PATHS && { fileCount: files.length }),
      },
      clients,
      ...(clients.length === 0 && { action: isEditor ? NO_CLIENTS : NO_CLIENTS_FOR_VIEWER }),
    };
  }

  async request(input: z.output<typeof requestArguments>, signal?: AbortSignal): Promise<RuntimeRequest> {
    const left = this.countdown(input.waitMs);
    // A loop of calls that answer from memory would otherwise keep out the very news that it asks for.
    await nextTurn();
    const target = await this.target(input.target, signal);
    const state = await target.request(input.operations, { waitMs: left(), signal });
    this.checkOpen(signal);
    const { own } = this.runtime;
    const unasked = target === own && own.unasked;
    const { denial = 'lapsed' } = target.access;
    return {
      state,
      target: targetName(input.target),
      controller: this.runtime.fingerprint,
      grant: publicGrant(target.access),
      ...(state === 'pending' && { action: VERDICT_ACTIONS.pending }),
      ...(state === 'denied' &&
        (unasked
          ? { action: `${unasked.message} ${unasked.action}` }
          : { reason: denial, action: VERDICT_ACTIONS[denial] })),
    };
  }

  async start(input: z.output<typeof startArguments>, signal?: AbortSignal): Promise<JobStatus> {
    const { operation, sourceRevision: revision } = input;
    const left = this.countdown(input.waitMs);
    const breakpoints = this.located(input.breakpoints);
    const target = await this.target(input.target, signal);
    // On `self`, a start asks for the grant itself, which saves the caller a call.
    const isOwn = target === this.runtime.own;
    if (isOwn && this.machine.options.allowRun !== true && !covers(target.access.grant?.operations, [operation])) {
      const verdict = await target.request([operation], { waitMs: left(), signal });
      this.checkOpen(signal);
      if (verdict === 'denied') {
        if (this.runtime.own?.unasked) throw this.runtime.own.unasked;
        throw new CrabrixError('RUNTIME_GRANT_REQUIRED', 'Your user did not allow running on this machine.', {
          action: 'Do not ask again unless they say so. They can also start Crabrix with --allow-run.',
        });
      }
    }
    // Another participant's host does this for itself.
    if (isOwn && revision !== 'latest') await this.session.catchUp(revision, signal);
    this.checkOpen(signal);
    const job = await target.start({ ...input, revision, breakpoints });
    if (job.sourceRevision === this.session.room.view().revision) this.session.handOut();
    this.jobs.set(job.id, { job, target: targetName(input.target) });
    this.forgetOldJobs();
    await this.settle(job, 0, left, signal);
    // The caller will never learn this job's ID, so nobody else could stop it.
    if (signal?.aborted) job.stop().catch(() => {});
    this.checkOpen(signal);
    return this.status(job, targetName(input.target));
  }

  async job(input: z.output<typeof jobArguments>, signal?: AbortSignal): Promise<JobStatus | JobPage> {
    const { operation, cursor = 0, mode = 'over' } = input;
    const left = this.countdown(input.waitMs);
    // As in `request`.
    await nextTurn();
    const { job, target } = this.find(input);
    this.runtime.host?.grants.expire();
    signal?.throwIfAborted();
    if (operation === 'stdout' || operation === 'stderr' || operation === 'diagnostics' || operation === 'locals') {
      await this.session.room.watch.until(
        () => job.atRest || contentOf(job, operation).length > cursor,
        left(),
        signal,
      );
      this.checkOpen(signal);
      return jobPage(job, target, operation, cursor);
    }
    const resumes = operation === 'step' || operation === 'continue';
    if (operation === 'breakpoints' || (resumes && input.breakpoints)) {
      await job.setBreakpoints(this.located(input.breakpoints) ?? []);
    }
    const printed = operation === 'input' ? printedBy(job) : undefined;
    if (operation === 'input') await job.input(input.text ?? '', input.close);
    else if (operation === 'step') await job.step(mode);
    else if (operation === 'continue' || operation === 'stop') await job[operation]();
    await this.settle(job, input.close ? undefined : printed, left, signal);
    this.checkOpen(signal);
    return this.status(job, target);
  }

  /** Waits for the job to rest or, given how much an interactive one had `printed`, for it to answer and fall quiet. */
  private async settle(job: Job, printed: number | undefined, left: () => number, signal?: AbortSignal): Promise<void> {
    if (!job.interactive || printed === undefined) return void (await job.rest(left(), signal));
    const { watch } = this.session.room;
    await watch.until(() => job.atRest || job.progress.state === 'running', left(), signal);
    // A program may well read before it has printed anything.
    let ms = printed === 0 ? 4 * QUIET_MS : 8 * QUIET_MS;
    for (let seen = printed; !job.atRest; seen = printedBy(job), ms = QUIET_MS) {
      if (!(await watch.until(() => job.atRest || printedBy(job) > seen, Math.min(ms, left()), signal)) || left() <= 0)
        return;
    }
  }

  private status(job: Job, target: string): JobStatus {
    if (job.formatting) this.session.handOut(job.formatting.view);
    const status = jobStatus(job, target);
    const fallback = target === SELF && this.runtime.host?.engine.fallback;
    // Said of the first job, and again when it may be what stood in a job's way.
    const matters = this.jobs.size === 1 || FALLBACK_OUTCOMES.includes(status.outcome ?? '');
    return fallback && matters ? { ...status, fallback } : status;
  }

  private find({ job: id, target, sourceRevision = 'latest' }: z.output<typeof jobArguments>) {
    const known = this.jobs.get(id);
    if (!known) throw new Refused({ reason: 'not-yours' });
    const isSameSource = sourceRevision === 'latest' || sourceRevision === known.job.sourceRevision;
    if (isSameSource && (!target || targetName(target) === known.target)) return known;
    throw new CrabrixError(
      'INVALID_ARGUMENT',
      `That job runs revision ${known.job.sourceRevision} on ${known.target}.`,
      {
        action: 'Leave out target and sourceRevision: the job names them.',
      },
    );
  }

  private forgetOldJobs(): void {
    for (const [id, { job }] of this.jobs) if (this.jobs.size > KEPT_JOBS && job.ended) this.jobs.delete(id);
  }

  /** A breakpoint in a mistyped path would otherwise just never be reached. */
  private located(breakpoints: SourceLocation[] | undefined): SourceLocation[] | undefined {
    return breakpoints?.map(({ path, line }) => ({ path: findFile(this.session.room.view(), { path }).path, line }));
  }

  private async target(given: string, signal?: AbortSignal): Promise<Target> {
    if (given === SELF) await this.openHost();
    await this.runtime.controller.settled();
    this.checkOpen(signal);
    return this.runtime.target(given);
  }

  private async openHost(): Promise<void> {
    const engine = await this.machine.engine();
    this.checkOpen();
    if (this.runtime.own) return;
    const { allowRun, approveRun } = this.machine.options;
    const terms = { controller: this.runtime.fingerprint, engine: engine.name, sandboxed: engine.sandboxed };
    const ask = (operations: Operation[], signal: AbortSignal) =>
      approveRun?.({ ...terms, operations, minutes: GRANT_MS / 60_000, signal });
    this.runtime.hostWith(engine, { offered: false, approve: allowRun === true ? undefined : ask });
  }

  private checkOpen(signal?: AbortSignal): void {
    const { connectionState } = this.session.room;
    signal?.throwIfAborted();
    if (connectionState.name === 'closed') throw connectionState.cause;
  }

  /** What is left of one wait, so that a call's steps together keep within it. */
  private countdown(waitMs = 0): () => number {
    const { clock } = this.session.room.environment;
    const giveUpAt = clock.now() + waitMs;
    return () => giveUpAt - clock.now();
  }
}
