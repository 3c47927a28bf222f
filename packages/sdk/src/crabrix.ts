import type { Operation } from '@crabrix/project';
import { CrabrixError, type Mode } from '@crabrix/protocol';
import { Emitter } from '@crabrix/room';
import type * as z from 'zod';
import {
  controlArguments,
  inspectArguments,
  jobArguments,
  requestArguments,
  startArguments,
} from './arguments/jobs.ts';
import {
  applyArguments,
  askArguments,
  clientOptions,
  lockArguments,
  operationsArguments,
  parse,
  planArguments,
  readArguments,
  removeArguments,
  searchArguments,
  selectArguments,
  shareArguments,
  snapshotArguments,
  statusArguments,
} from './arguments/rooms.ts';
import { Entrance } from './connection/entrance.ts';
import { sessions } from './folder/seat.ts';
import { answerHeld, folderOf } from './folder/status.ts';
import type { JobClient } from './jobs/job-client.ts';
import { forgetBuilds, Machine } from './jobs/machine.ts';
import { fetchAhead, readFile } from './reading/read.ts';
import { search } from './reading/search.ts';
import { snapshotOf } from './reading/snapshot.ts';
import { CallOrder, stillOpen } from './session/call-order.ts';
import { apply, applyOperations, plan } from './session/editing.ts';
import { select } from './session/selecting.ts';
import type { RoomSession } from './session/session.ts';
import { statusWithDiff, waitForOthers } from './session/status.ts';
import type { HeldAnswer, HeldFile } from './types/folders.ts';
import type * as Run from './types/jobs.ts';
import type * as Api from './types/rooms.ts';

/** A participant in one room at a time. Calls may overlap: edits and room switches take effect in call order. */
export class Crabrix {
  readonly #events = new Emitter<Api.CrabrixEvents>();
  readonly #closing = new AbortController();
  readonly #calls = new CallOrder(this.#closing.signal);
  readonly #entrance: Entrance;
  readonly #machine: Machine;
  readonly #jobs = new WeakMap<RoomSession, Promise<JobClient>>();

  constructor(given: Api.CrabrixOptions = {}) {
    const checked = clientOptions.pick({ name: true, createToken: true, public: true, tunnel: true });
    const options = { ...given, ...parse(checked, given) };
    this.#machine = new Machine(options, this.#closing.signal);
    this.#entrance = new Entrance(options, this.#calls, this.#events, (session) => sessions.set(this, session));
  }

  /** Set during a room's last ten minutes, while reads may be stale, and while its tunnel is down or has moved. */
  get warning(): string | undefined {
    return this.#calls.session?.warning;
  }

  /** Returns a function that unsubscribes. Listeners stay across rooms. */
  on<Name extends keyof Api.CrabrixEvents>(name: Name, listener: (event: Api.CrabrixEvents[Name]) => void): () => void {
    return this.#events.on(name, listener);
  }

  /** Makes a room and enters it. If that fails, the current room stays connected. */
  async create(options: Api.CreateOptions): Promise<Api.Created> {
    return this.#entrance.create(options);
  }

  /** Enters the room of a link. If that fails, the current room stays connected. */
  async connect(link: string, options?: Api.ConnectOptions): Promise<Api.Status> {
    return this.#entrance.connect(link, options);
  }

  /** The room's files, people and events. With `waitMs`, first waits for someone else to do something. */
  async status(options?: Api.StatusOptions): Promise<Api.Status> {
    const request = parseCall(statusArguments, options);
    if (!request.waitMs) return this.#calls.read((session) => statusWithDiff(stillOpen(session), request));
    return this.#calls.use(async (session) => {
      await waitForOthers(session, request);
      await session.room.refresh();
      return statusWithDiff(stillOpen(session), request);
    });
  }

  /** Every text file. It still answers after the room has ended. */
  async snapshot(options?: Api.SnapshotOptions): Promise<Api.Snapshot> {
    const request = parseCall(snapshotArguments, options);
    return this.#calls.read((session) => snapshotOf(session, request));
  }

  async read(path: string, options?: Api.ReadOptions): Promise<Api.FileText> {
    const request = parseCall(readArguments, { ...options, path });
    return this.#calls.read(
      (session) => readFile(stillOpen(session), { path }, request),
      (session) => fetchAhead(session, path, request),
    );
  }

  /** Reads a file, or a row of the recovery list. */
  async readById(id: string, options?: Api.ReadOptions): Promise<Api.FileText> {
    const request = parseCall(readArguments, { ...options, id });
    return this.#calls.read((session) => readFile(stillOpen(session), { id }, request));
  }

  /** The lines that hold a pattern, a page at a time. */
  async search(pattern: string, options?: Api.SearchOptions): Promise<Api.SearchResult> {
    const request = parseCall(searchArguments, { ...options, pattern });
    return this.#calls.read((session) => search(stillOpen(session), request));
  }

  /** Applies all of the changes or none, and resolves once the relay has them. */
  async apply(options: Api.ApplyOptions): Promise<Api.Applied> {
    const request = parse(applyArguments, options);
    return this.#calls.edit((session) => apply(session, request, options ?? {}));
  }

  /** Sends a message to everyone in the room. */
  say(message: string): Promise<Api.Applied> {
    return this.apply({ message });
  }

  /** Shows others a range of a file, in UTF-16 offsets. */
  async select(path: string, anchor: number, head: number, revision: string): Promise<Api.Selected> {
    const request = parse(selectArguments, { path, anchor, head, expectedRevision: revision });
    return this.#calls.edit((session) => select(session, request));
  }

  /** Shows others the first place in a file that holds `match`. */
  async selectMatch(path: string, match: string): Promise<Api.Selected> {
    const request = parse(selectArguments, { path, match });
    return this.#calls.edit((session) => select(session, request));
  }

  /** Shows what operations would do, and changes nothing. */
  async planChanges(operations: Operation[], options: Api.CallOptions = {}): Promise<Api.Plan> {
    const request = parse(planArguments, { operations });
    return this.#calls.read((session) => plan(stillOpen(session), request.operations, options));
  }

  /** Applies planned operations in one update, at most once per `operationId`. */
  async applyOperations(options: Api.ApplyOperationsOptions): Promise<Api.OperationsApplied> {
    const request = parse(operationsArguments, options);
    return this.#calls.edit((session) => applyOperations(session, request, options));
  }

  /** Resolves once the live folder and the room are in step, apart from what is held or skipped. */
  async syncFolder(): Promise<void> {
    return this.#calls.use((session) => folderOf(session).sync());
  }

  /** The room's changes that wait for the folder's owner, with their diffs. */
  async heldFiles(): Promise<HeldFile[]> {
    return this.#calls.use((session) => folderOf(session).heldFiles());
  }

  /** Writes a held change to the folder, if it still has the `hash` of the diff that its owner saw. */
  async acceptHeld(path: string, hash: string): Promise<HeldAnswer> {
    return this.#calls.use((session) => answerHeld(session, 'accept', path, hash));
  }

  /** Puts the folder's version back in the room, if the held change still has this `hash`. */
  async rejectHeld(path: string, hash: string): Promise<HeldAnswer> {
    return this.#calls.use((session) => answerHeld(session, 'reject', path, hash));
  }

  /** Takes a file's last stale, reverting or rewriting save the other way. */
  async rereadSave(path: string): Promise<HeldAnswer> {
    return this.#calls.use(async (session) => ({ done: !!(await folderOf(session).reread(path)) }));
  }

  /** A link to the room. Whoever has it gets in. */
  async share(mode?: Mode): Promise<Api.Handoff> {
    const request = parse(shareArguments, { mode });
    return this.#calls.use((session) => session.handoff(request.mode));
  }

  /** Keeps anyone new out, while those present can still reconnect, or lets them in again. Only the creator can. */
  async lock(locked: boolean): Promise<Api.Locked> {
    const request = parse(lockArguments, { locked });
    await this.#calls.edit(({ room }) => room.door.lock(request.locked));
    return { locked: request.locked };
  }

  /** Puts a participant out and locks the room. What they have seen stays with them. Only the creator can. */
  async remove(participantId: string): Promise<Api.Locked> {
    const request = parse(removeArguments, { participantId });
    await this.#calls.edit(({ room }) => room.door.remove(request.participantId));
    return { locked: true };
  }

  /** Puts a viewer's question to those who are in the room now. It is not stored. */
  async ask(text: string): Promise<Api.Asked> {
    const request = parse(askArguments, { text });
    await this.#calls.edit(({ room }) => room.questions.ask(request.text));
    return { asked: true };
  }

  /** Where the room's code can run: other participants' hosts, and `'self'` if this client may use it. */
  async runtimeClients(): Promise<Run.RuntimeClients> {
    return (await this.#running()).clients();
  }

  /** Asks the person at a host for a grant. After `pending`, call again for the answer. */
  async requestRuntime(
    target: string,
    operations: Run.RuntimeOperation[],
    options?: Run.WaitOptions,
  ): Promise<Run.RuntimeRequest> {
    const request = parse(requestArguments, { ...options, target, operations });
    return (await this.#running()).request(request, options?.signal);
  }

  /** Runs exactly `sourceRevision`, or with `'latest'` what the host has. It comes after the edits called before it. */
  async start(
    target: string,
    operation: Run.RuntimeOperation,
    sourceRevision: string,
    options?: Run.StartOptions,
  ): Promise<Run.JobStatus> {
    const request = parse(startArguments, { ...options, target, operation, sourceRevision });
    return (await this.#calls.edit((session) => this.#jobsOf(session))).start(request, options?.signal);
  }

  /** A job's status, or a page of its output, diagnostics or locals. The job names its target and revision itself. */
  async inspect<Kind extends Run.InspectOperation>(
    ...call: Run.JobCall<Kind, Run.InspectOptions>
  ): Promise<Run.JobAnswer<Kind>> {
    return this.#job(inspectArguments, call);
  }

  /** Stops a job, or steers a debug job. */
  async control(...call: Run.JobCall<Run.ControlOperation, Run.ControlOptions>): Promise<Run.JobStatus> {
    return this.#job(controlArguments, call);
  }

  /** Either `inspect` or `control`. */
  async job<Kind extends Run.InspectOperation | Run.ControlOperation>(
    ...call: Run.JobCall<Kind, Run.InspectOptions & Run.ControlOptions>
  ): Promise<Run.JobAnswer<Kind>> {
    return this.#job(jobArguments, call);
  }

  /** Leaves the room, which lives on. */
  disconnect(): Promise<{ connected: false }> {
    return this.#calls.switch(undefined, async () => {
      this.#calls.leave();
      return { connected: false };
    });
  }

  /** Ends the room for everyone. Only its creator can. */
  endRoom(): Promise<{ ended: true }> {
    return this.#calls.switch(undefined, async () => {
      const { room } = stillOpen(this.#calls.lastSession());
      await room.rights.end();
      await forgetBuilds(room.link.roomId);
      return { ended: true };
    });
  }

  /** Leaves for good, and lets the process exit. */
  close(): void {
    this.#closing.abort(new CrabrixError('NOT_CONNECTED', 'This client is closed.', { action: 'Make a new client.' }));
    this.#calls.leave();
  }

  /** Made on first use, so that a session which runs nothing loads none of this and makes no identity. */
  #jobsOf(session: RoomSession): Promise<JobClient> {
    const jobs =
      this.#jobs.get(session) ??
      import('./jobs/job-client.ts').then(({ JobClient }) => JobClient.open(session, this.#machine));
    this.#jobs.set(session, jobs);
    return jobs;
  }

  #running(): Promise<JobClient> {
    return this.#calls.use((session) => this.#jobsOf(session));
  }

  async #job<Answer>(
    schema: typeof inspectArguments | typeof controlArguments | typeof jobArguments,
    [target, sourceRevision, job, operation, options]: Run.JobCall<string, Run.WaitOptions>,
  ): Promise<Answer> {
    const request = parse(schema, { ...options, target, sourceRevision, job, operation });
    return (await this.#running()).job(request, options?.signal) as Answer;
  }
}

/** Keeps the options that say how to answer, which are not arguments of a tool. */
function parseCall<Schema extends z.ZodObject, Given extends Api.CallOptions>(
  schema: Schema,
  given: Given | undefined,
) {
  return { ...parse(schema, given), signal: given?.signal, brief: given?.brief };
}
