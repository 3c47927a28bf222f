import {
  type BlobCache,
  type ByteOperation,
  type Content,
  checkMessage,
  draftChanges,
  draftOperations,
  type Operation,
  type Project,
  type ProjectView,
} from '@crabrix/project';
import { isReadable } from '@crabrix/project/yjs';
import {
  type Bytes,
  CrabrixError,
  type Limits,
  type Link,
  type RelayFrame,
  type RelayFrameOf,
  refusalError,
  type Sealer,
  type Tags,
  type Update,
} from '@crabrix/protocol';
import { Emitter } from './async/emitter.ts';
import { Watch } from './async/watch.ts';
import type { Connection } from './connection/connection.ts';
import type { Environment } from './connection/environment.ts';
import { type ConnectionState, Membership, type Ticket } from './connection/membership.ts';
import { Restoration } from './connection/restoration.ts';
import { Rights } from './connection/rights.ts';
import { Enclosures } from './content/enclosures.ts';
import { Loader } from './content/loader.ts';
import { Publisher } from './content/publisher.ts';
import { type TransferOptions, Transfers } from './content/transfers.ts';
import { gapError, Replica } from './log/replica.ts';
import { Activity } from './presence/activity.ts';
import { Door } from './presence/door.ts';
import { Presence } from './presence/presence.ts';
import { Questions } from './presence/questions.ts';
import { Signals } from './presence/signals.ts';
import type { PresenceState } from './presence/state.ts';
import { type CommitRequest, Commits, type Receipt } from './writes/commits.ts';
import type { Committed } from './writes/doubts.ts';
import { LiveDocument } from './writes/live.ts';
import { Outbox } from './writes/outbox.ts';
import { Snapshots } from './writes/snapshots.ts';
import { Writer } from './writes/writer.ts';

const MOVE_MS = 20_000;

/** `stuck`: the relay has no space for the typing. */
export type SaveState = 'saved' | 'saving' | 'offline' | 'stuck';

export interface RoomEvents {
  connectionState: ConnectionState;
  /** The acknowledged document changed. */
  change: undefined;
  /** `saveState` or `hasUnsaved` may have changed. */
  save: undefined;
  /** The live document was replaced: a viewer's after a restore, or anyone's after a peer forged their typing. */
  reset: undefined;
  /** Another socket took the seat, and this is the secret of the new one. */
  seat: Bytes;
  /** The entry with this number could not be used, or not all of it. */
  unusable: number;
}

export interface RoomParts {
  connection: Connection;
  environment: Environment;
  limits: Limits;
  ticket: Ticket;
  sealers: { presence: Sealer; signal: Sealer | undefined; blob: Sealer };
  tags: Tags;
  blobs: BlobCache;
  /** Whether to fetch all content in the background. */
  prefetch: boolean;
  presence: PresenceState;
  /** The document of a room that is being created. */
  state?: Bytes;
}

/** One participant in one room. Get one from `createRoom` or `joinRoom`. */
export class Room extends Emitter<RoomEvents> {
  readonly environment: Environment;
  readonly limits: Limits;
  readonly link: Link;
  readonly presence: Presence;
  readonly signals: Signals;
  readonly activity: Activity;
  readonly rights: Rights;
  readonly transfers: Transfers;
  readonly door: Door;
  readonly questions: Questions;
  /** Wakes after every frame, event and change of connection state. */
  readonly watch: Watch;
  private readonly replica: Replica;
  private readonly membership: Membership;
  private readonly snapshots: Snapshots;
  private readonly writer: Writer;
  private readonly outbox: Outbox;
  private readonly commits: Commits;
  private readonly loader: Loader;
  private readonly publisher: Publisher;
  private liveDocument: LiveDocument | undefined;
  /** Set while the log may have taken something else in the place of this client's typing. */
  private mayDiffer = false;

  constructor({ connection, environment, limits, ticket, sealers, tags, blobs, prefetch, presence, state }: RoomParts) {
    super();
    this.environment = environment;
    this.limits = limits;
    this.link = ticket.link;
    const isEditor = !!ticket.keys.editor;
    const enclosures = new Enclosures(sealers.blob);
    const replica = new Replica(ticket.packets, enclosures, limits, isEditor, blobs, state);
    const { clock } = environment;
    const watch = new Watch(clock);
    const editors = () => this.presence.others().filter(({ mode }) => mode === 'edit');
    const restoration = new Restoration({ replica, watch, clock, editors, isEditor, isNewRoom: !!state });
    const membership = new Membership(connection, ticket, replica, limits, environment, watch, restoration);
    const author = (): Update['author'] => ({ id: membership.seat, name: this.presence.self.name });
    [this.replica, this.membership, this.watch] = [replica, membership, watch];
    this.snapshots = new Snapshots(membership, replica);
    this.writer = new Writer(membership, replica, this.snapshots);
    this.outbox = new Outbox(membership, replica, this.writer, author, () => this.outboxChanged());
    const maySpeak = (): boolean => !restoration.isPublishing || !!this.outbox.stuck;
    this.presence = new Presence(membership, sealers.presence, presence, maySpeak);
    this.signals = new Signals(membership, sealers.signal);
    this.rights = new Rights(membership);
    this.transfers = new Transfers(membership, sealers.blob, tags, enclosures);
    this.loader = new Loader(membership, replica, this.transfers, () => this.project, prefetch);
    this.publisher = new Publisher(membership, replica, this.transfers);
    const { writer, outbox, loader, publisher } = this;
    this.commits = new Commits({ membership, replica, writer, outbox, loader, publisher, enclosures, tags, author });
    this.follow();
    this.activity = new Activity(membership, replica, this.presence);
    this.door = new Door(membership, this.presence, this.rights);
    this.questions = new Questions(membership, this.presence, this.activity);
  }

  /** Answers the greeting, and resolves once the room has arrived. */
  async enter(greeting: RelayFrameOf<'greeting'>, ms: number): Promise<void> {
    const { membership } = this;
    try {
      await membership.receive(greeting);
      membership.connection.listen({
        frames: (frames) => this.receive(frames),
        lost: (cause) => membership.lost(cause),
      });
      await membership.connected(ms);
    } catch (error) {
      membership.close(CrabrixError.from(error));
      throw error;
    }
  }

  /** After `enter`: uploads a new room's content, or fetches a small room's. */
  async exchangeContent(options: TransferOptions): Promise<void> {
    const held = this.replica.blobs.all().filter(({ loaded, bytes }) => loaded && bytes > 0);
    await (held.length > 0 ? this.publisher.publish(held, options) : this.loader.loadIfSmall(options.signal));
  }

  get connectionState(): ConnectionState {
    return this.membership.connectionState;
  }

  /** Keep it across a reload to take the same seat. */
  get seatSecret(): Bytes {
    return this.membership.ticket.seatSecret;
  }

  /** Whether the relay creates no rooms at this address, as for a tunnel's visitors. */
  get joinOnly(): boolean {
    return this.membership.joinOnly;
  }

  get hasUnsaved(): boolean {
    return !this.outbox.isEmpty;
  }

  get saveState(): SaveState {
    if (this.connectionState.name !== 'connected') return 'offline';
    if (this.outbox.stuck) return 'stuck';
    return this.hasUnsaved ? 'saving' : 'saved';
  }

  /** The acknowledged project. The object changes when a snapshot replaces the log, so do not keep it. */
  get project(): Project {
    return this.membership.restoration.project;
  }

  /** The document to type in and to show. It is made on first use, so that agents do not pay for it. */
  get live(): LiveDocument {
    const publish = this.link.mode === 'edit' ? (encode: () => Bytes) => this.outbox.add(encode) : undefined;
    this.liveDocument ??= new LiveDocument(this.replica.log.state(), this.limits, this.replica.blobs, publish);
    return this.liveDocument;
  }

  view(): ProjectView {
    return this.project.view();
  }

  /** Fetches what is not loaded yet. Rejects with `CONTENT_MISSING`, naming the files, if the room lacks some. */
  load(contents: Iterable<Content>, options?: TransferOptions): Promise<void> {
    return this.loader.load(contents, options);
  }

  /** The current view, with the files that `pick` takes from it loaded: by default all. */
  async loadedView({
    pick = (view) => view.files,
    ...options
  }: TransferOptions & { pick?(view: ProjectView): readonly Content[] } = {}): Promise<ProjectView> {
    for (;;) {
      const view = this.view();
      const wanted = pick(view);
      if (wanted.every(({ loaded }) => loaded)) return view;
      // What was missing may have been purged or replaced meanwhile.
      await this.load(wanted, options).catch((error) => {
        const lacking = new Set(wanted.filter(({ loaded }) => !loaded).map(({ blob }) => blob));
        if (pick(this.view()).some(({ blob }) => lacking.has(blob))) throw error;
      });
    }
  }

  /** The relay's time, which `link.expiresAt` is in. */
  now(): number {
    return this.membership.now();
  }

  /** After this, `view` has what others were told is saved, unless `mayBeStale`. It waits a second at most. */
  refresh(): Promise<void> {
    return this.membership.refresh();
  }

  /** Whether the relay is away, or has yet to answer the last `refresh`. */
  get mayBeStale(): boolean {
    return this.membership.mayBeStale;
  }

  commit(request: CommitRequest): Promise<Committed> {
    return this.commits.run(request);
  }

  hasLanded(receipt: Receipt): boolean {
    return this.replica.log.holds(receipt);
  }

  /** Applies operations to the project as it is by then. */
  operate(operations: (Operation | ByteOperation)[], signal?: AbortSignal): Promise<Committed> {
    const draft = (view: ProjectView) => draftOperations(view, operations, { limits: this.limits });
    return this.commit({ merge: true, draft, signal });
  }

  async say(text: string, signal?: AbortSignal): Promise<Committed> {
    const draft = (view: ProjectView) => draftChanges(view, { changes: [] }, { limits: this.limits });
    return this.commit({ merge: true, message: checkMessage(text), draft, signal });
  }

  /** Reaches the same relay under another address from now on, and resolves once back in the room. */
  moveTo(relay: string): Promise<void> {
    this.link.relay = relay;
    this.membership.connection.moveTo(relay);
    return this.membership.connected(MOVE_MS);
  }

  /** For `resendTyping`, in a page that takes this one's place. */
  unsentTyping(): Bytes | undefined {
    return this.hasUnsaved ? this.outbox.merged() : undefined;
  }

  /** Sends typing that another page could not, and waits a while for it to be saved. It shows once it is. */
  async resendTyping(update: Bytes): Promise<void> {
    if (this.link.mode !== 'edit' || !isReadable(update)) return;
    this.mayDiffer = true;
    this.outbox.add(update);
    await this.watch.until(() => !this.hasUnsaved || this.connectionState.name === 'closed', MOVE_MS);
  }

  /** Gives up the seat. The room lives on, and this client's last state stays readable. */
  leave(): void {
    if (this.connectionState.name === 'connected') this.membership.connection.leave(this.snapshots.owed());
    this.membership.close(new CrabrixError('NOT_CONNECTED', 'This client has left the room.'));
  }

  private follow(): void {
    const { membership, replica } = this;
    const { restoration } = membership;
    membership.on('seat', (secret) => this.emit('seat', secret));
    membership.on('connectionState', (connectionState) => {
      this.emit('connectionState', connectionState);
      this.emit('save', undefined);
    });
    replica.on('unusable', (number) => {
      this.mayDiffer = true;
      this.emit('unusable', number);
    });
    replica.on('entry', () => this.emit('change', undefined));
    replica.on('update', ({ update, commit, own }) => {
      const isOwnTyping = own && !commit && !restoration.isPublishing;
      if (this.liveDocument?.follow(replica.log, update, { commit, isOwnTyping }) === false) this.mayDiffer = true;
    });
    replica.on('replaced', () => this.emit('change', undefined));
    restoration.on('epoch', () => this.link.mode === 'view' && this.liveDocument && this.resetLive());
    restoration.on('change', () => {
      this.presence.announce();
      this.emit('change', undefined);
    });
  }

  private resetLive(): void {
    this.liveDocument = undefined;
    this.emit('reset', undefined);
  }

  /** With nothing unsaved, the live document has to read as the log does. */
  private checkLive(): void {
    if (!this.mayDiffer || this.hasUnsaved) return;
    this.mayDiffer = false;
    if (this.liveDocument?.differsFrom(this.replica.log)) this.resetLive();
  }

  private outboxChanged(): void {
    if (this.outbox.stuck) this.presence.announce();
    this.checkLive();
    this.emit('save', undefined);
    this.watch.changed();
  }

  private async receive(frames: [RelayFrame, ...RelayFrame[]]): Promise<void> {
    const [frame] = frames;
    await this.membership.receive(frame);
    switch (frame.type) {
      case 'refusal':
        if (frame.reason !== 'conflict' && frame.reason !== 'full') throw refusalError(frame.reason, frame.status);
        this.writer.refused(frame.reason, frame.head);
        break;
      case 'entry':
        await this.receiveEntries(frames as RelayFrameOf<'entry'>[]);
        break;
      case 'ack':
        this.writer.acknowledged(frame.number);
        break;
      case 'pong':
        if (frame.head > this.replica.log.number) throw gapError();
        break;
      case 'stored':
      case 'blobs':
      case 'lacking':
        this.transfers.answered(frame);
        break;
      case 'preload':
        this.loader.preloaded = frame.blobs;
        break;
      case 'compact':
        this.snapshots.requested(frame.urgent);
        break;
      case 'welcome':
        await this.presence.welcomed(frame.peers);
        break;
      case 'peer':
        await this.presence.update(frame);
        break;
      case 'left':
        this.presence.left(frame.seat, frame.deliberate);
        break;
      case 'question':
      case 'asked':
        await this.questions.receive(frame);
        break;
      case 'signal':
        await this.signals.receive(frame);
    }
    this.checkLive();
    this.watch.changed();
  }

  private async receiveEntries(entries: RelayFrameOf<'entry'>[]): Promise<void> {
    // Without a snapshot to put them on, entries are of no use; the next sync brings them again.
    if (this.connectionState.name !== 'connected') return;
    const first = this.replica.log.number + 1;
    const packets: Bytes[] = [];
    for (const { number, packet } of entries) {
      if (number > first + packets.length) throw gapError();
      if (number === first + packets.length) packets.push(packet);
    }
    await this.replica.entries(first, packets);
  }
}
