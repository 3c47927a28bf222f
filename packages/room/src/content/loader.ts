import { type Content, type FileBlob, fileById, type Project, quote, totalBytes } from '@crabrix/project';
import { type Cancel, CrabrixError, type SealedBlob } from '@crabrix/protocol';
import type { Membership } from '../connection/membership.ts';
import type { Replica } from '../log/replica.ts';
import type { TransferOptions, Transfers } from './transfers.ts';

/** A room up to this size is fetched whole on entering, by viewers too. */
const SMALL_BYTES = 128 * 1024;
/** The pauses before asking again for what the relay lacks. After a restore, its holder may still be reconnecting. */
const RETRY_MS = [50, 200, 500, 1000, 1500, 2000];
/** Lets the first reads after joining have the link to themselves. */
const PREFETCH_DELAY_MS = 1000;
const PREFETCH_RETRY_MS = { first: 500, most: 30_000 };
const IDLE_MS = 60_000;
const MAX_NAMED = 10;

const unloaded = (blobs: Iterable<FileBlob | undefined>): FileBlob[] =>
  [...new Set(blobs)].filter((blob): blob is FileBlob => blob?.loaded === false);

/** Fetches content when it is asked for, and the rest in the background, so that this client can restore the room. */
export class Loader {
  /** What the relay sent ahead of the room, until `loadIfSmall` has used it. */
  preloaded: SealedBlob[] = [];
  private demands = 0;
  private prefetch: { name: 'idle' } | { name: 'due'; cancel: Cancel } | { name: 'running'; isStale: boolean } = {
    name: 'idle',
  };
  private retryMs = PREFETCH_RETRY_MS.first;

  constructor(
    private readonly membership: Membership,
    replica: Replica,
    private readonly transfers: Transfers,
    private readonly project: () => Project,
    private readonly prefetchesAll: boolean,
  ) {
    replica.on('entry', ({ fileIds, structure }) => {
      if (structure && fileIds.some((id) => unloaded(replica.log.project.blobsOf(id)).length > 0)) this.schedule(0);
    });
    membership.on('connectionState', ({ name }) => {
      this.retryMs = PREFETCH_RETRY_MS.first;
      if (name === 'connected') this.schedule(PREFETCH_DELAY_MS);
      else this.unschedule();
    });
  }

  /** Rejects with `CONTENT_MISSING`, naming the files, if the room lacks any of it. */
  async load(contents: Iterable<Content>, options: TransferOptions = {}): Promise<void> {
    let wanted = unloaded(Array.from(contents, ({ blob }) => blob));
    if (wanted.length === 0) return;
    const { watch } = this.membership;
    this.demands++;
    try {
      for (let attempt = 0; ; attempt++) {
        await this.transfers.download(wanted, options);
        const rest = unloaded(wanted);
        if (rest.length === 0) return;
        if (rest.length < wanted.length) attempt = 0;
        wanted = rest;
        const pause = RETRY_MS[attempt];
        if (pause === undefined || rest.some(({ fileId }) => this.project().isPurged(fileId))) throw this.missing(rest);
        await watch.until(() => this.membership.connectionState.name === 'closed', pause, options.signal);
      }
    } catch (cause) {
      throw this.membership.connectionState.name === 'closed' ? this.missing(unloaded(wanted), cause) : cause;
    } finally {
      this.demands--;
      watch.changed();
    }
  }

  /** Makes a small room readable without waiting. What fails here is left to `load`, which can say why. */
  async loadIfSmall(signal?: AbortSignal): Promise<void> {
    if (this.preloaded.length > 0) await this.transfers.unpack(this.toPrefetch(), this.preloaded.splice(0));
    const { files, recovery } = this.project().view();
    if (totalBytes(files) > SMALL_BYTES) return;
    const shown = totalBytes(recovery) > 2 * SMALL_BYTES ? files : [...files, ...recovery];
    await this.transfers.download(unloaded(shown.map(({ blob }) => blob)), { signal }).catch(() => {});
  }

  /** With the reason why the room is closed, if that is what stopped the fetching. */
  private missing(blobs: FileBlob[], closed?: unknown): CrabrixError {
    const view = this.project().view();
    const paths = [...new Set(blobs.map(({ fileId }) => fileById(view, fileId)?.path ?? 'a purged file'))];
    const more = paths.length > MAX_NAMED ? ` and ${paths.length - MAX_NAMED} more` : '';
    const names = paths.slice(0, MAX_NAMED).map(quote).join(', ') + more;
    const details = { paths: paths.slice(0, 10 * MAX_NAMED), count: paths.length };
    if (!closed) return new CrabrixError('CONTENT_MISSING', `The relay lacks the content of ${names}.`, { details });
    const message = `${CrabrixError.from(closed).message} This client had not fetched ${names}.`;
    const action = 'Take what it has by naming other files, or get these from someone who was in the room longer.';
    return new CrabrixError('CONTENT_MISSING', message, { retryable: false, action, details, cause: closed });
  }

  private schedule(ms: number): void {
    const { prefetch, membership } = this;
    if (prefetch.name === 'running') prefetch.isStale = true;
    else if (membership.connectionState.name === 'connected' && (prefetch.name === 'idle' || ms === 0)) {
      this.unschedule();
      this.prefetch = { name: 'due', cancel: membership.environment.clock.after(ms, () => void this.fetchRest()) };
    }
  }

  private unschedule(): void {
    if (this.prefetch.name !== 'due') return;
    this.prefetch.cancel();
    this.prefetch = { name: 'idle' };
  }

  private toPrefetch(): FileBlob[] {
    const project = this.project();
    const { files, recovery } = project.view();
    const rows = this.prefetchesAll || totalBytes(files) <= SMALL_BYTES ? [...files, ...recovery] : [];
    return unloaded([...rows.map(({ blob }) => blob), ...rows.flatMap(({ id }) => project.blobsOf(id))]);
  }

  private async fetchRest(): Promise<void> {
    const running = { name: 'running' as const, isStale: false };
    this.prefetch = running;
    const wanted = this.toPrefetch();
    const ready = (): Promise<boolean> => this.membership.watch.until(() => this.demands === 0, IDLE_MS);
    await this.transfers.download(wanted, { ready }).catch(() => {});
    this.prefetch = { name: 'idle' };
    this.membership.watch.changed();
    if (running.isStale) this.schedule(0);
    else if (unloaded(wanted).length > 0) {
      this.schedule(this.retryMs);
      this.retryMs = Math.min(PREFETCH_RETRY_MS.most, 2 * this.retryMs);
    }
  }
}
