import { realpath } from 'node:fs/promises';
import { SerialQueue } from '@crabrix/room';
import { Crabrix, type CrabrixOptions, type RunApproval } from '@crabrix/sdk';
import { sessionOf } from '@crabrix/sdk/seat';

/** A room that conversations work in: one that is kept in step with a folder, or a pasted link's. */
export class ChatRoom {
  readonly crabrix: Crabrix;
  /** Set by the conversation that is about to run something. */
  approveRun: ((request: RunApproval) => Promise<boolean>) | undefined;
  /** Whether anyone else has been given a link. */
  isShared = false;
  /** What the person must know of the folder's room, such as a source file that seems to hold a credential. */
  remarks: string[] = [];
  /** Lets one conversation at a time open the room or ask about held files. */
  readonly queue = new SerialQueue();
  #hasEntered = false;

  constructor(
    options: CrabrixOptions,
    readonly folder?: string,
  ) {
    this.crabrix = new Crabrix({ ...options, approveRun: (request) => this.approveRun?.(request) ?? false });
  }

  get isOpen(): boolean {
    return this.#hasEntered && sessionOf(this.crabrix).room.connectionState.name !== 'closed';
  }

  async join(link: string, signal: AbortSignal): Promise<void> {
    await this.crabrix.connect(link, { signal, brief: true });
    this.#hasEntered = this.isShared = true;
  }

  /** Brings the room up to date with the folder. Rooms expire and conversations do not, so it may make a new one. */
  refresh(signal: AbortSignal): Promise<void> {
    return this.queue.run(async () => {
      // A warning means that expiry is near or the relay is lost. With nobody else in it, a new room costs nothing.
      if (this.isOpen && (this.isShared || !this.crabrix.warning)) return this.crabrix.syncFolder();
      await this.crabrix.disconnect();
      const { warnings = [], notice } = await this.crabrix.create({
        folder: this.folder as string,
        newProject: true,
        signal,
        brief: true,
      });
      this.remarks = notice ? [...warnings, notice] : warnings;
      [this.#hasEntered, this.isShared] = [true, false];
    });
  }

  /** A room that nobody else was let into ends here, so that the relay keeps nothing of the folder. */
  async close(): Promise<void> {
    if (this.isOpen && !this.isShared && !this.crabrix.warning) await this.crabrix.endRoom().catch(() => {});
    this.crabrix.close();
  }
}

/** A folder is kept in step with one room at most, so the conversations on it share that room. */
export class ChatRooms {
  readonly #byFolder = new Map<string, ChatRoom>();
  readonly #users = new Map<ChatRoom, number>();

  constructor(private readonly options: CrabrixOptions) {}

  /** With no folder, a room of the caller's own, for a link. */
  async take(cwd?: string): Promise<ChatRoom> {
    const folder = cwd && (await realpath(cwd));
    const chatRoom = (folder && this.#byFolder.get(folder)) || new ChatRoom(this.options, folder);
    if (folder) this.#byFolder.set(folder, chatRoom);
    this.#users.set(chatRoom, (this.#users.get(chatRoom) ?? 0) + 1);
    return chatRoom;
  }

  async release(chatRoom: ChatRoom | undefined): Promise<void> {
    if (!chatRoom) return;
    const users = (this.#users.get(chatRoom) ?? 1) - 1;
    this.#users.set(chatRoom, users);
    if (users > 0) return;
    this.#users.delete(chatRoom);
    this.#byFolder.delete(chatRoom.folder ?? '');
    await chatRoom.close();
  }
}
