import { type FileView, fileAt, fileById, type ProjectView } from '@crabrix/project';
import type { Cancel } from '@crabrix/protocol';
import type { ConnectionState, LiveDocument, Room, SaveState, TransferProgress } from '@crabrix/room';
import { batch, computed, effect, type Signal, signal } from '@preact/signals';
import { People } from '../people/people.ts';
import { tabStore } from '../storage.ts';
import { OpenContent } from './open-content.ts';
import type { Pane } from './pane.ts';
import { WaitingActions, whenConnected } from './waiting.ts';

/** Typing changes only sizes in what the panels show, so they catch up now and then. */
const REFRESH_MS = 500;
/** “Saving…” stays this long after the last key is saved, or it would flicker at every key. */
const SAVED_MS = 300;
const MAX_RECENT = 20;
/** A smaller transfer is over before its progress could be read. */
const SHOWN_TRANSFER_BYTES = 256 * 1024;
/** One that was given up says nothing more. */
const STALE_TRANSFER_MS = 5000;

type Operations = Parameters<Room['operate']>[0];

/** One visit to a room, as signals for the page to draw. */
export class Session {
  readonly live: Signal<LiveDocument>;
  /** Its texts may be half a second old; `live` has the current ones. */
  readonly view: Signal<ProjectView>;
  /** The view as of the last change to anything but text, for what need not be drawn again as people type. */
  readonly outline: Signal<ProjectView>;
  readonly connectionState: Signal<ConnectionState>;
  readonly saveState: Signal<SaveState>;
  /** The relay's time, once a second. */
  readonly now: Signal<number>;
  readonly people: People;
  readonly content: OpenContent;
  readonly transfer = signal<TransferProgress | undefined>(undefined);
  /** The IDs of the files that have been open, the latest first. */
  recent: string[] = [];
  readonly waiting = new WaitingActions();
  /** The revision that was last downloaded. */
  kept: string | undefined;
  /** The open file's path, which stays known when the file has gone. */
  lastPath = '';
  readonly pane = signal<Pane>('code');
  readonly fileId = signal<string | undefined>(undefined);
  /** The open file, which may be in the recovery list. */
  readonly file = computed(() => this.find(this.fileId.value));
  readonly isOver = computed(() => this.connectionState.value.name === 'closed');
  readonly canEdit = computed(() => this.room.link.mode === 'edit' && !this.isOver.value);
  /** Someone is waiting for this person's answer, which the tab's title shows. */
  readonly needsAttention = signal(false);
  /** Undefined once closed. */
  private cleanups: Cancel[] | undefined = [];

  constructor(readonly room: Room) {
    this.live = signal(room.live);
    this.content = new OpenContent(room);
    this.view = signal(room.live.project.view());
    this.outline = signal(this.view.value);
    this.connectionState = signal(room.connectionState);
    this.saveState = signal(room.saveState);
    this.now = signal(room.now());
    // A reload comes back to the same file, and so do those who follow.
    const openFileKey = `file.v1.${room.link.roomId}`;
    this.fileId.value = this.find(tabStore.get(openFileKey))?.id;
    const ticks = setInterval(() => {
      this.now.value = room.now();
    }, 1000);
    this.untilClosed(
      () => clearInterval(ticks),
      this.watchSaving(),
      room.on('reset', () =>
        batch(() => {
          this.live.value = room.live;
          this.refresh(true);
        }),
      ),
      effect(() => this.watch(this.live.value)),
      effect(() => {
        const file = this.file.value;
        if (!this.fileId.value) this.openEntry();
        if (!file) return;
        this.lastPath = file.path;
        this.recent = [...new Set([file.id, ...this.recent])].slice(0, MAX_RECENT);
        tabStore.set(openFileKey, file.id);
      }),
      effect(() => this.content.fetch(this.file.value)),
      this.watchTransfers(),
      effect(() => {
        document.title = `${this.needsAttention.value ? '● Approval needed · ' : ''}${this.outline.value.name} · Crabrix`;
      }),
    );
    this.people = new People(this);
  }

  untilClosed(...cleanups: Cancel[]): void {
    if (this.cleanups) this.cleanups.push(...cleanups);
    else for (const cleanup of cleanups.reverse()) cleanup();
  }

  find(id: string | undefined): FileView | undefined {
    return id ? fileById(this.outline.value, id) : undefined;
  }

  at(path: string | null): FileView | undefined {
    return path ? fileAt(this.outline.value, path) : undefined;
  }

  /** By the person's own choice, which ends following. */
  open(id: string | undefined): void {
    batch(() => {
      this.people.following.interrupt();
      this.fileId.value = id;
      this.pane.value = 'code';
    });
  }

  openEntry(): void {
    const { entryFile, files } = this.outline.value;
    this.fileId.value = (this.at(entryFile) ?? this.at('README.md') ?? this.at('Cargo.toml') ?? files[0])?.id;
  }

  /** Waits for the connection, if need be, until the signal fires. */
  operate(operations: Operations, signal: AbortSignal): Promise<void> {
    return whenConnected(this.room, signal, () => this.room.operate(operations, signal));
  }

  /** For an action with no dialog to wait in. Says whether it worked. */
  attempt(label: string, ...operations: Operations): Promise<boolean> {
    return this.waiting.attempt(label, (signal) => this.operate(operations, signal));
  }

  get hasUnsaved(): boolean {
    return this.room.hasUnsaved || this.people.outgoing.pending.value.length + this.waiting.all.value.length > 0;
  }

  /** What leaving now would lose, as a question to ask first. */
  lossOnLeaving(): string | undefined {
    const { connectionState, link } = this.room;
    if (connectionState.name !== 'closed' && this.hasUnsaved) {
      return 'Some of what you typed or did has not been sent yet. Leave this room anyway?';
    }
    // A relay that is away may have lost the room, which then comes back from an editor's tab or not at all.
    const isOnlyCopy =
      connectionState.name === 'closed' || (connectionState.name === 'reconnecting' && link.mode === 'edit');
    if (!isOnlyCopy || this.kept === this.currentView().revision) return undefined;
    return 'This tab may hold the only copy of these files, and you have not downloaded them. Leave anyway?';
  }

  /** With all typing, saved or not. */
  currentView(): ProjectView {
    return this.live.peek().project.view();
  }

  /** The same, once every file has been fetched. */
  async loadedView(signal: AbortSignal): Promise<ProjectView> {
    for (;;) {
      const view = this.currentView();
      if (view.files.every(({ loaded }) => loaded)) return view;
      await this.room.load(view.files, { signal });
    }
  }

  close(): void {
    const cleanups = this.cleanups ?? [];
    this.cleanups = undefined;
    this.untilClosed(...cleanups);
    this.room.leave();
  }

  private watchSaving(): Cancel {
    const { room } = this;
    let timer: ReturnType<typeof setTimeout> | undefined;
    return room.on('save', () =>
      batch(() => {
        clearTimeout(timer);
        const show = (): SaveState => (this.saveState.value = room.saveState);
        this.connectionState.value = room.connectionState;
        if (room.saveState === 'saved' && this.saveState.peek() === 'saving') timer = setTimeout(show, SAVED_MS);
        else show();
      }),
    );
  }

  private watchTransfers(): Cancel {
    let timer: ReturnType<typeof setTimeout> | undefined;
    return this.room.transfers.on('progress', (progress) => {
      if (progress.total < SHOWN_TRANSFER_BYTES) return;
      this.transfer.value = progress.done < progress.total ? progress : undefined;
      clearTimeout(timer);
      timer = setTimeout(() => (this.transfer.value = undefined), STALE_TRANSFER_MS);
    });
  }

  private refresh(restructured: boolean): void {
    const view = this.currentView();
    const blockers = ({ blocked }: ProjectView): string => JSON.stringify(blocked);
    batch(() => {
      this.view.value = view;
      if (restructured || blockers(view) !== blockers(this.outline.peek())) this.outline.value = view;
    });
  }

  private watch({ doc, project }: LiveDocument): Cancel {
    let timer: ReturnType<typeof setTimeout> | undefined;
    const refresh = (restructured = false): void => {
      clearTimeout(timer);
      timer = undefined;
      this.refresh(restructured);
    };
    const changed = (): void => {
      if (project.takeTouched().structure) refresh(true);
      else timer ??= setTimeout(refresh, REFRESH_MS);
    };
    doc.on('update', changed);
    return () => {
      clearTimeout(timer);
      doc.off('update', changed);
    };
  }
}
