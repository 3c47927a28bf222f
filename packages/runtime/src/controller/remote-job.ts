import type { ProjectView } from '@crabrix/project';
import { CrabrixError } from '@crabrix/protocol';
import { type Room, SerialQueue } from '@crabrix/room';
import { Job, type JobTerms } from '../jobs/job.ts';
import { MAX_LISTED_TESTS } from '../limits.ts';
import type { Answer, Call, Command } from '../rpc/messages.ts';

/** Well above any engine's own caps: they only bound what a host can make its controller hold. */
const MAX_OUTPUT_LENGTH = 2 * 1024 * 1024;
const MAX_LISTS_LENGTH = 64 * 1024 * 1024;
const MAX_DIAGNOSTICS = 512;
const EFFECT_MS = 5000;

/** Makes a call to one host. It fails with `signal`'s reason once that host is gone. */
export interface HostConnection {
  call<C extends Call>(call: C, patienceMs?: number): Promise<Answer<C['type']>>;
  signal: AbortSignal;
}

/** A copy of a job on another participant's host, kept up to date by asking for what it lacks. */
export class RemoteJob extends Job {
  private readonly has = { version: 0, chunks: 0, diagnostics: 0, tests: 0, formatted: 0 };
  private heldLength = 0;
  private readonly commands = new SerialQueue();

  constructor(
    room: Room,
    private readonly host: HostConnection,
    terms: JobTerms,
    /** Views that may be the one which the host runs. */
    private readonly bases: ProjectView[],
  ) {
    super(room, terms);
    this.follow().catch((cause) => {
      if (host.signal.aborted) return this.endEarly('left');
      // Nobody could stop it once this copy has ended.
      this.stop().catch(() => {});
      this.end({ outcome: 'engine-error', exitCode: null, message: CrabrixError.from(cause).message });
    });
  }

  /** Resolves once this copy is as new as the host's was at `version`. */
  async reach(version: number): Promise<void> {
    if (await this.room.watch.until(() => this.ended || this.has.version >= version, EFFECT_MS)) return;
    // The host has obeyed, so the pause that this copy still shows is over.
    if (this.progress.state !== 'paused') return;
    this.progress = { ...this.progress, state: 'running', pause: undefined };
    this.changed();
  }

  protected deliver(command: Command): Promise<void> {
    const call = { type: 'command', job: this.id, pauses: this.progress.pauses, command } as const;
    const send = async (): Promise<void> => this.reach((await this.host.call(call)).version);
    // In turn, so that a repeat cannot undo a later command. A stop waits for nothing.
    return command.kind === 'stop' ? send() : this.commands.run(send);
  }

  private async follow(): Promise<void> {
    while (!this.ended) {
      const call = { type: 'follow', job: this.id, ...this.has } as const;
      const { chunks, diagnostics, tests, formatted, now } = await this.host.call(call, Number.POSITIVE_INFINITY);
      for (const chunk of chunks) this.print(chunk);
      for (const diagnostic of diagnostics) this.diagnostics.push(diagnostic);
      for (const test of tests) this.tests.push(test);
      for (const piece of formatted) this.formatted.push(piece);
      this.heldLength += JSON.stringify([tests, formatted]).length;
      const isTooMany = this.diagnostics.length > MAX_DIAGNOSTICS || this.tests.length > MAX_LISTED_TESTS.all;
      if (
        this.stdout.length + this.stderr.length > MAX_OUTPUT_LENGTH ||
        this.heldLength > MAX_LISTS_LENGTH ||
        isTooMany
      ) {
        this.stop().catch(() => {});
        this.end({ outcome: 'output-limit', exitCode: null, message: 'The host sent more output than a job holds.' });
        return;
      }
      this.has.chunks += chunks.length;
      this.has.diagnostics += diagnostics.length;
      this.has.tests += tests.length;
      this.has.formatted += formatted.length;
      if (now?.progress.outcome === 'ok' && this.operation === 'format') {
        return this.conclude({ outcome: 'ok', exitCode: null }, this.bases);
      }
      if (now) [this.has.version, this.progress] = [now.version, now.progress];
      this.changed();
    }
  }
}
