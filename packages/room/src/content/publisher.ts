import type { FileBlob } from '@crabrix/project';
import type { Membership } from '../connection/membership.ts';
import type { Entry, Replica } from '../log/replica.ts';
import type { TransferOptions, Transfers, UploadOptions } from './transfers.ts';

/** Uploads new blobs and those that a restored room lacks, and drops the ones that no file needs. */
export class Publisher {
  /** The epoch in which this client stored a blob. A room that is restored starts with none. */
  private readonly storedIn = new WeakMap<FileBlob, string>();
  /** The last epoch that has been offered all that this client holds. */
  private replenished: string | undefined;
  private isReplenishing = false;
  /** Those that the relay has not yet been heard to drop. */
  private readonly dead = new Set<FileBlob>();

  constructor(
    private readonly membership: Membership,
    private readonly replica: Replica,
    private readonly transfers: Transfers,
  ) {
    if (!membership.ticket.keys.editor) return;
    membership.on('connectionState', ({ name }) => {
      if (name !== 'connected') return;
      this.replenished ??= replica.log.epoch;
      void this.drop([...this.dead]);
      void this.replenish();
    });
    membership.restoration.on('change', () => void this.drop([...this.dead]));
    replica.on('entry', (entry) => this.applied(entry));
    replica.on('replaced', () => this.discardPurged());
  }

  lacks(blobs: FileBlob[]): FileBlob[] {
    return blobs.filter((blob) => this.storedIn.get(blob) !== this.replica.log.epoch);
  }

  /** Resolves once the room, as it is then, holds these. */
  async publish(blobs: FileBlob[], options: UploadOptions = {}): Promise<void> {
    for (let rest = this.lacks(blobs); rest.length > 0; rest = this.lacks(blobs)) {
      const { epoch } = this.replica.log;
      await this.transfers.upload(rest, options);
      for (const blob of rest) this.storedIn.set(blob, epoch);
    }
  }

  /** For blobs whose commit has landed, and so cannot fail any more. What does not get through is offered later. */
  async republish(blobs: FileBlob[], options: TransferOptions): Promise<void> {
    await this.publish(blobs, { ...options, ifLacking: true }).catch(() => {});
  }

  /** For blobs that no file has or will have. */
  discard(blobs: FileBlob[]): void {
    for (const blob of blobs) {
      this.replica.blobs.delete(blob);
      this.dead.add(blob);
    }
    void this.drop(blobs);
  }

  /** A restored room may still need them, until it has all of this editor's changes. */
  private async drop(blobs: FileBlob[]): Promise<void> {
    const { connectionState, restoration } = this.membership;
    if (blobs.length === 0 || connectionState.name !== 'connected' || restoration.isPublishing) return;
    if (await this.transfers.drop(blobs)) for (const blob of blobs) this.dead.delete(blob);
  }

  /** Every editor drops them, since the author may be gone before it can. */
  private applied({ structure, fileIds, changes }: Entry): void {
    if (!structure) return;
    const { project } = this.replica.log;
    if (fileIds.some((id) => project.isPurged(id))) this.discardPurged();
    const isReplaced = (blob: FileBlob | undefined): blob is FileBlob =>
      !!blob?.descriptor.salt && !project.blobsOf(blob.fileId).includes(blob);
    this.discard(changes.map(({ before, after }) => after && before?.blob).filter(isReplaced));
  }

  private discardPurged(): void {
    this.discard(this.replica.blobs.all().filter(({ fileId }) => this.replica.log.project.isPurged(fileId)));
  }

  private async replenish(): Promise<void> {
    const { membership, replica } = this;
    if (this.isReplenishing) return;
    this.isReplenishing = true;
    while (this.replenished !== replica.log.epoch && membership.connectionState.name === 'connected') {
      const [{ epoch }, { connectionState }] = [replica.log, membership];
      const held = replica.blobs.all().filter(({ loaded }) => loaded);
      // Starts at a random blob, so that several editors share the work.
      const start = Math.floor(membership.environment.random() * held.length);
      try {
        await this.transfers.upload([...held.slice(start), ...held.slice(0, start)], { ifLacking: true });
        this.replenished = epoch;
      } catch {
        // With no space, the next connection tries again, and readers hear meanwhile what is missing.
        if (membership.connectionState === connectionState) break;
      }
    }
    this.isReplenishing = false;
  }
}
