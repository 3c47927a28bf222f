import type { Operation } from '@crabrix/project';
import { CrabrixError, type Mode, parseLink, ROOM_FORMAT } from '@crabrix/protocol';
import { createRoom, Emitter, type JoinOptions, joinRoom, type Room, SerialQueue } from '@crabrix/room';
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
  createArguments,
  libraryConnectArguments,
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
import { environment } from './connection/environment.ts';
import { blameExpiry, configuredRelay, ensureLocalRelay } from './connection/local-relay.ts';
import { staysFor } from './connection/moving.ts';
import { PublicAddress } from './connection/public-address.ts';
import { firstUseNotice, publish } from './connection/publishing.ts';
import { FolderRequest } from './folder/request.ts';
import { sessions } from './folder/seat.ts';
import { answerHeld, folderOf } from './folder/status.ts';
import { JobClient } from './jobs/job-client.ts';
import { forgetBuilds, Machine } from './jobs/machine.ts';
import { readFile } from './reading/read.ts';
import { search } from './reading/search.ts';
import { snapshotOf } from './reading/snapshot.ts';
import { apply, applyOperations, plan } from './session/editing.ts';
import { forwardEvents } from './session/events.ts';
import { select } from './session/selecting.ts';
import { RoomSession } from './session/session.ts';
import { statusOf, statusWithDiff, waitForOthers } from './session/status.ts';
import type { HeldAnswer, HeldFile } from './types/folders.ts';
import type * as Run from './types/jobs.ts';
import type * as Api from './types/rooms.ts';

const QUEUE_MS = 10_000;
const BRIEF_SKIPPED = 20;

/** A participant in one room at a time. Calls may overlap: edits and room switches take effect in call order. */
export class Crabrix {
  readonly #options: Api.CrabrixOptions;
  readonly #events = new Emitter<Api.CrabrixEvents>();
  readonly #queue = new SerialQueue();
  readonly #closing = new AbortController();
  /** Reads wait for the switches before them, but not for edits, which may be waiting on the network. */
  #switched: Promise<unknown> = Promise.resolve();
  /** A switch waits for the reads before it. */
  #reads: Promise<void> = Promise.resolve();
  #session: RoomSession | undefined;
  readonly #machine: Machine;
  readonly #jobs = new WeakMap<RoomSession, Promise<JobClient>>();

  constructor(options: Api.CrabrixOptions = {}) {
    const checked = clientOptions.pick({ name: true, createToken: true, public: true, tunnel: true });
    this.#options = { ...options, ...parse(checked, options) };
    this.#machine = new Machine(this.#options, this.#closing.signal);
  }

  /** Set during a room's last ten minutes, while reads may be stale, and while its tunnel is down or has moved. */
  get warning(): string | undefined {
    return this.#session?.warning;
  }

  /** Returns a function that unsubscribes. Listeners stay across rooms. */
  on<Name extends keyof Api.CrabrixEvents>(name: Name, listener: (event: Api.CrabrixEvents[Name]) => void): () => void {
    return this.#events.on(name, listener);
  }

  /** Makes a room and enters it. If that fails, the current room stays connected. */
  async create(options: Api.CreateOptions): Promise<Api.Created> {
    const folder = FolderRequest.of(options);
    const schema = folder ? createArguments.partial({ name: true }) : createArguments;
    const { format = ROOM_FORMAT, lifetimeMinutes, participantName, ...given } = parse(schema, options);
    if (format !== ROOM_FORMAT) {
      throw new CrabrixError('UNSUPPORTED_ROOM_FORMAT', `Rooms have format ${ROOM_FORMAT}, not ${format}.`);
    }
    return this.#switch(options.signal, async (signal) => {
      const relay = configuredRelay(this.#options) ?? (await ensureLocalRelay());
      const read = await folder?.read(relay, given, signal);
      const project = read?.project ?? (given as typeof given & { name: string });
      await folder?.reserve(this.#session);
      const createToken = this.#options.createToken || process.env.CRABRIX_CREATE_TOKEN;
      const request = { ...this.#joinOptions(signal, participantName), relay, createToken, project, lifetimeMinutes };
      const { room, creatorKey, normalized } = await createRoom(request);
      const session = this.#enter(room, await publish(room, this.#options, signal));
      await folder?.attach(session, this.#events, true);
      const notice = session.publicAddress && firstUseNotice();
      return {
        ...statusOf(session, { brief: options.brief }),
        ...session.handoff(),
        creatorKey,
        normalized,
        ...(notice && { notice }),
        ...(read && {
          skipped: read.skipped.slice(0, options.brief ? BRIEF_SKIPPED : undefined),
          warnings: read.warnings,
        }),
      };
    }).finally(() => folder?.release());
  }

  /** Enters the room of a link. If that fails, the current room stays connected. */
  async connect(link: string, options?: Api.ConnectOptions): Promise<Api.Status> {
    const { creatorKey, participantName, readOnly } = parse(libraryConnectArguments, { ...options, link });
    const parsed = parseLink(link);
    const { brief } = options ?? {};
    const folder = FolderRequest.of(options);
    return this.#switch(options?.signal, async (signal) => {
      const current = this.#session;
      await folder?.reserve(current);
      // This machine's clients reach a room that it has published on loopback.
      const published = await PublicAddress.find(parsed, signal);
      const near = published?.localLink ?? parsed;
      if (
        !current ||
        (readOnly && current.room.link.mode === 'edit') ||
        !(await staysFor(current.room, near, signal))
      ) {
        const joining = { ...this.#joinOptions(signal, participantName), creatorKey, readOnly };
        const room = await joinRoom(near, joining).catch((error) => {
          published?.close();
          return blameExpiry(near, error);
        });
        const session = this.#enter(room, published);
        await folder?.attach(session, this.#events, false);
        return statusOf(session, { brief });
      }
      published?.close();
      if (creatorKey) await current.room.rights.claim(creatorKey);
      if (participantName) current.room.presence.set({ name: participantName });
      await current.room.refresh();
      await folder?.attach(current, this.#events, false);
      return statusOf(current, { brief });
    }).finally(() => folder?.release());
  }

  /** The room's files, people and events. With `waitMs`, first waits for someone else to do something. */
  async status(options?: Api.StatusOptions): Promise<Api.Status> {
    const request = parseCall(statusArguments, options);
    if (!request.waitMs) return this.#refreshed((session) => statusWithDiff(stillOpen(session), request));
    return this.#reading(async (session) => {
      await waitForOthers(session, request);
      await session.room.refresh();
      return statusWithDiff(stillOpen(session), request);
    });
  }

  /** Every text file. It still answers after the room has ended. */
  async snapshot(options?: Api.SnapshotOptions): Promise<Api.Snapshot> {
    const request = parseCall(snapshotArguments, options);
    return this.#refreshed((session) => snapshotOf(session, request));
  }

  async read(path: string, options?: Api.ReadOptions): Promise<Api.FileText> {
    const request = parseCall(readArguments, { ...options, path });
    return this.#refreshed((session) => readFile(stillOpen(session), { path }, request));
  }

  /** Reads a file, or a row of the recovery list. */
  async readById(id: string, options?: Api.ReadOptions): Promise<Api.FileText> {
    const request = parseCall(readArguments, { ...options, id });
    return this.#refreshed((session) => readFile(stillOpen(session), { id }, request));
  }

  /** The lines that hold a pattern, a page at a time. */
  async search(pattern: string, options?: Api.SearchOptions): Promise<Api.SearchResult> {
    const request = parseCall(searchArguments, { ...options, pattern });
    return this.#refreshed((session) => search(stillOpen(session), request));
  }

  /** Applies all of the changes or none, and resolves once the relay has them. */
  async apply(options: Api.ApplyOptions): Promise<Api.Applied> {
    const request = parse(applyArguments, options);
    return this.#editing((session) => apply(session, request, options ?? {}));
  }

  /** Sends a message to everyone in the room. */
  say(message: string): Promise<Api.Applied> {
    return this.apply({ message });
  }

  /** Shows others a range of a file, in UTF-16 offsets. */
  async select(path: string, anchor: number, head: number, revision: string): Promise<Api.Selected> {
    const request = parse(selectArguments, { path, anchor, head, expectedRevision: revision });
    return this.#editing((session) => select(session, request));
  }

  /** Shows others the first place in a file that holds `match`. */
  async selectMatch(path: string, match: string): Promise<Api.Selected> {
    const request = parse(selectArguments, { path, match });
    return this.#editing((session) => select(session, request));
  }

  /** Shows what operations would do, and changes nothing. */
  async planChanges(operations: Operation[], options: Api.CallOptions = {}): Promise<Api.Plan> {
    const request = parse(planArguments, { operations });
    return this.#refreshed((session) => plan(stillOpen(session), request.operations, options));
  }

  /** Applies planned operations in one update, at most once per `operationId`. */
  async applyOperations(options: Api.ApplyOperationsOptions): Promise<Api.OperationsApplied> {
    const request = parse(operationsArguments, options);
    return this.#editing((session) => applyOperations(session, request, options));
  }

  /** Resolves once the live folder and the room are in step, apart from what is held or skipped. */
  async syncFolder(): Promise<void> {
    return this.#reading((session) => folderOf(session).sync());
  }

  /** The room's changes that wait for the folder's owner, with their diffs. */
  async heldFiles(): Promise<HeldFile[]> {
    return this.#reading((session) => folderOf(session).heldFiles());
  }

  /** Writes a held change to the folder, if it still has the `hash` of the diff that its owner saw. */
  async acceptHeld(path: string, hash: string): Promise<HeldAnswer> {
    return this.#reading((session) => answerHeld(session, 'accept', path, hash));
  }

  /** Puts the folder's version back in the room, if the held change still has this `hash`. */
  async rejectHeld(path: string, hash: string): Promise<HeldAnswer> {
    return this.#reading((session) => answerHeld(session, 'reject', path, hash));
  }

  /** Takes a file's last stale, reverting or rewriting save the other way. */
  async rereadSave(path: string): Promise<HeldAnswer> {
    return this.#reading(async (session) => ({ done: !!(await folderOf(session).reread(path)) }));
  }

  /** A link to the room. Whoever has it gets in. */
  async share(mode?: Mode): Promise<Api.Handoff> {
    const request = parse(shareArguments, { mode });
    return this.#reading((session) => session.handoff(request.mode));
  }

  /** Keeps anyone new out, while those present can still reconnect, or lets them in again. Only the creator can. */
  async lock(locked: boolean): Promise<Api.Locked> {
    const request = parse(lockArguments, { locked });
    await this.#editing(({ room }) => room.door.lock(request.locked));
    return { locked: request.locked };
  }

  /** Puts a participant out and locks the room. What they have seen stays with them. Only the creator can. */
  async remove(participantId: string): Promise<Api.Locked> {
    const request = parse(removeArguments, { participantId });
    await this.#editing(({ room }) => room.door.remove(request.participantId));
    return { locked: true };
  }

  /** Puts a viewer's question to those who are in the room now. It is not stored. */
  async ask(text: string): Promise<Api.Asked> {
    const request = parse(askArguments, { text });
    await this.#editing(({ room }) => room.questions.ask(request.text));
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
    return (await this.#editing((session) => this.#jobsOf(session))).start(request, options?.signal);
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
    return this.#switch(undefined, async () => {
      this.#leave();
      return { connected: false };
    });
  }

  /** Ends the room for everyone. Only its creator can. */
  endRoom(): Promise<{ ended: true }> {
    return this.#switch(undefined, async () => {
      const { room } = stillOpen(this.#lastSession());
      await room.rights.end();
      await forgetBuilds(room.link.roomId);
      return { ended: true };
    });
  }

  /** Leaves for good, and lets the process exit. */
  close(): void {
    this.#closing.abort(new CrabrixError('NOT_CONNECTED', 'This client is closed.', { action: 'Make a new client.' }));
    this.#leave();
  }

  #joinOptions(signal: AbortSignal, name = this.#options.name || 'Agent'): JoinOptions {
    const { prefetch } = this.#options;
    const onProgress = (progress: Api.CrabrixEvents['progress']): void => this.#events.emit('progress', progress);
    return { environment, presence: { name, kind: 'agent' }, prefetch, signal, onProgress };
  }

  #enter(room: Room, publicAddress: PublicAddress | undefined): RoomSession {
    this.#leave();
    this.#session = new RoomSession(room, publicAddress);
    sessions.set(this, this.#session);
    forwardEvents(this.#session, this.#events);
    return this.#session;
  }

  #leave(): void {
    const session = this.#session;
    this.#session = undefined;
    session?.room.leave();
  }

  #lastSession(): RoomSession {
    this.#closing.signal.throwIfAborted();
    if (!this.#session) throw new CrabrixError('NOT_CONNECTED', 'This client is in no room.');
    return this.#session;
  }

  #switch<T>(cancel: AbortSignal | undefined, task: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const signal = cancel ? AbortSignal.any([this.#closing.signal, cancel]) : this.#closing.signal;
    const earlier = Promise.all([this.#switched, this.#reads]);
    const turn = this.#queue.run(async () => {
      await earlier;
      signal.throwIfAborted();
      return task(signal);
    });
    this.#switched = turn.catch(() => {});
    return turn;
  }

  #editing<T>(task: (session: RoomSession) => T | Promise<T>): Promise<T> {
    const calledAt = Date.now();
    return this.#queue.run(() => {
      const session = stillOpen(this.#lastSession());
      const { connectionState } = session.room;
      // Each edit waits for the connection, and those waits must not add up.
      if (connectionState.name === 'reconnecting' && Date.now() - calledAt > QUEUE_MS) throw connectionState.cause;
      return task(session);
    });
  }

  /** Made on first use, so that a session which runs nothing makes no identity. */
  #jobsOf(session: RoomSession): Promise<JobClient> {
    const jobs = this.#jobs.get(session) ?? JobClient.open(session, this.#machine);
    this.#jobs.set(session, jobs);
    return jobs;
  }

  #running(): Promise<JobClient> {
    return this.#reading((session) => this.#jobsOf(session));
  }

  async #job<Answer>(
    schema: typeof inspectArguments | typeof controlArguments | typeof jobArguments,
    [target, sourceRevision, job, operation, options]: Run.JobCall<string, Run.WaitOptions>,
  ): Promise<Answer> {
    const request = parse(schema, { ...options, target, sourceRevision, job, operation });
    return (await this.#running()).job(request, options?.signal) as Answer;
  }

  #reading<T>(task: (session: RoomSession) => T | Promise<T>): Promise<T> {
    return this.#switched.then(() => task(stillOpen(this.#lastSession())));
  }

  /** Runs a read once this client has what others have just saved. */
  #refreshed<T extends object>(task: (session: RoomSession) => T | Promise<T>): Promise<T> {
    const read = this.#switched.then(async () => {
      await this.#lastSession().room.refresh();
      const session = this.#lastSession();
      const isStale = session.room.mayBeStale && !session.hasEnded;
      const result = await task(session);
      // A status says so by `connected`.
      return isStale && !('connected' in result) ? { ...result, stale: true } : result;
    });
    this.#reads = Promise.allSettled([this.#reads, read]).then(() => {});
    return read;
  }
}

function stillOpen(session: RoomSession): RoomSession {
  const { connectionState } = session.room;
  if (connectionState.name === 'closed') throw connectionState.cause;
  return session;
}

/** Keeps the options that say how to answer, which are not arguments of a tool. */
function parseCall<Schema extends z.ZodObject, Given extends Api.CallOptions>(
  schema: Schema,
  given: Given | undefined,
) {
  return { ...parse(schema, given), signal: given?.signal, brief: given?.brief };
}
