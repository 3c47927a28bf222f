import type { FileBlob } from '@crabrix/project';
import {
  BLOB_PIECE_BYTES,
  type Bytes,
  CrabrixError,
  concat,
  limitFlag,
  MAX_BLOB_IDS,
  refusalError,
  type SealedBlob,
  type Sealer,
  type Tags,
} from '@crabrix/protocol';
import { Emitter } from '../async/emitter.ts';
import type { Membership } from '../connection/membership.ts';
import { type Enclosures, isEnclosable } from './enclosures.ts';
import { type BlobAnswer, BlobRequests } from './requests.ts';
import { type Sending, SendWindow } from './send-window.ts';

/** In bytes of the files themselves. */
export interface TransferProgress {
  direction: 'up' | 'down';
  done: number;
  total: number;
}

export interface TransferOptions {
  signal?: AbortSignal;
  onProgress?(progress: TransferProgress): void;
}

export interface UploadOptions extends TransferOptions {
  /** Each batch is first checked against what the relay has by then. */
  ifLacking?: boolean;
}

interface Piece {
  id: string;
  blob: FileBlob;
  index: number;
  bytes: number;
}

/** Moves blobs to and from the relay, in sealed pieces. `progress` tells of all but fetching in the background. */
export class Transfers extends Emitter<{ progress: TransferProgress }> {
  private readonly requests: BlobRequests;
  private readonly window: SendWindow;
  private readonly dropped = new WeakSet<FileBlob>();

  constructor(
    private readonly membership: Membership,
    private readonly sealer: Sealer,
    private readonly tags: Tags,
    private readonly enclosures: Enclosures,
  ) {
    super();
    this.requests = new BlobRequests(membership);
    this.window = new SendWindow(membership);
  }

  answered(answer: BlobAnswer): void {
    this.requests.answered(answer);
  }

  /** Loads those of `blobs` whose packets came unasked. */
  async unpack(blobs: FileBlob[], given: SealedBlob[]): Promise<void> {
    const packets = new Map(given.map(({ id, packet }) => [id, packet]));
    const take = this.assembler();
    const pieces = this.piecesOf(blobs).filter(({ id }) => packets.has(id));
    await Promise.all(pieces.map((piece) => take(piece, packets.get(piece.id) as Bytes)));
  }

  /** Asks once for each blob. One that the relay lacks, or gets wrong, stays unloaded. With `ready` it is quiet. */
  async download(blobs: FileBlob[], options: TransferOptions & Pick<Sending<Piece>, 'ready'>): Promise<void> {
    const pieces = this.piecesOf(blobs);
    const report = options.ready ? undefined : this.reporter('down', pieces, options);
    const take = this.assembler();
    const send = async (all: Piece[]): Promise<Piece[]> => {
      const batch = all.filter(({ blob }) => !blob.loaded);
      const answer = batch.length > 0 && (await this.requests.ask({ type: 'get', ids: batch.map(({ id }) => id) }));
      const packets = answer ? answer.packets.slice(0, batch.length) : [];
      await Promise.all(packets.map((packet, at) => take(batch[at] as Piece, packet)));
      const again = batch.slice(packets.length);
      report?.(bytesOf(all) - bytesOf(again));
      return again;
    };
    await this.window.run(pieces, { ...options, send });
  }

  /** Stores loaded blobs, apart from those that are dropped before their turn. */
  async upload(loaded: FileBlob[], options: UploadOptions): Promise<void> {
    const pieces = this.piecesOf(loaded);
    const report = this.reporter('up', pieces, options);
    const gather = gatherer<Bytes>();
    const seal = async (piece: Piece) => {
      const { id, blob, index, bytes } = piece;
      const start = index * BLOB_PIECE_BYTES;
      const packet = await this.sealer.seal(blob.data().subarray(start, start + bytes));
      const packets = isEnclosable(blob) && gather(piece, packet);
      if (packets) this.enclosures.keep(blob, packets);
      return { id, packet };
    };
    const send = async (all: Piece[]): Promise<Piece[]> => {
      const batch = options.ifLacking ? await this.lacking(all) : all;
      if (!batch) return all;
      const sealed = await Promise.all(batch.map(seal));
      const blobs = sealed.filter((_, at) => !this.dropped.has((batch[at] as Piece).blob));
      if (blobs.length > 0) {
        const answer = await this.requests.ask({ type: 'put', blobs });
        if (!answer) return all;
        if (!answer.accepted) throw noSpace();
      }
      report(bytesOf(all));
      return [];
    };
    await this.window.run(pieces, { ...options, send });
  }

  /** Says whether the relay has heard it, which the answer to any later question shows. */
  async drop(blobs: FileBlob[]): Promise<boolean> {
    for (const blob of blobs) this.dropped.add(blob);
    const ids = this.piecesOf(blobs).map(({ id }) => id);
    while (ids.length > 0) this.membership.connection.send({ type: 'drop', ids: ids.splice(0, MAX_BLOB_IDS) });
    return !!(await this.lacking([]));
  }

  /** Opens pieces, and gives a blob its bytes once it has them all. */
  private assembler(): (piece: Piece, packet: Bytes) => Promise<void> {
    const gather = gatherer<{ data: Bytes; packet: Bytes }>();
    return async (piece, packet) => {
      const { blob, bytes } = piece;
      const data = await this.sealer.open(packet, bytes);
      if (data?.length !== bytes) return;
      if (bytes === blob.bytes) return void blob.offer(toKeep(data));
      const parts = gather(piece, { data, packet });
      if (!parts || !blob.offer(concat(...parts.map(({ data }) => data))) || !isEnclosable(blob)) return;
      const packets = parts.map(({ packet }) => packet);
      this.enclosures.keep(blob, packets);
    };
  }

  private async lacking(pieces: Piece[]): Promise<Piece[] | undefined> {
    const answer = await this.requests.ask({ type: 'lacks', ids: pieces.map(({ id }) => id) });
    const lacked = new Set(answer?.ids);
    return answer && pieces.filter(({ id }) => lacked.has(id));
  }

  /** A peer can claim any size, so what no room holds is left out before it costs anything. */
  private piecesOf(blobs: FileBlob[]): Piece[] {
    const { maxProjectBytes, maxRecoveryBytes, maxFileBytes } = this.membership.limits;
    let allowance = 2 * (maxProjectBytes + maxRecoveryBytes);
    return blobs.flatMap((blob) => {
      if (!blob.loaded && blob.bytes > Math.min(allowance, 2 * maxFileBytes)) return [];
      allowance -= blob.bytes;
      return Array.from({ length: pieceCount(blob) }, (_, index) => ({
        id: this.tags.blobId(blob.name, index),
        blob,
        index,
        bytes: Math.min(BLOB_PIECE_BYTES, blob.bytes - index * BLOB_PIECE_BYTES),
      }));
    });
  }

  private reporter(
    direction: 'up' | 'down',
    pieces: Piece[],
    { onProgress }: TransferOptions,
  ): (bytes: number) => void {
    const total = bytesOf(pieces);
    let done = 0;
    return (bytes) => {
      done += bytes;
      onProgress?.({ direction, done, total });
      this.emit('progress', { direction, done, total });
    };
  }
}

/** Takes something for each piece, in any order, and gives a blob's in order once it has them all. */
function gatherer<Part>(): (piece: Piece, part: Part) => Part[] | undefined {
  const parts = new Map<FileBlob, Map<number, Part>>();
  return ({ blob, index }, part) => {
    const known = (parts.get(blob) ?? new Map<number, Part>()).set(index, part);
    parts.set(blob, known);
    if (known.size < pieceCount(blob)) return undefined;
    parts.delete(blob);
    return [...known].sort(([a], [b]) => a - b).map(([, each]) => each);
  };
}

/** A plain array, copied only if it is part of a larger buffer, such as the pool that Node takes small ones from. */
function toKeep(data: Bytes): Bytes {
  const isShared = data.buffer.byteLength > data.length + 1;
  return isShared ? new Uint8Array(data) : new Uint8Array(data.buffer, data.byteOffset, data.length);
}

const pieceCount = ({ bytes }: FileBlob): number => Math.ceil(bytes / BLOB_PIECE_BYTES);
const bytesOf = (pieces: Piece[]): number => pieces.reduce((sum, { bytes }) => sum + bytes, 0);

function noSpace(): CrabrixError {
  const { code, message } = refusalError('full');
  const flags = `${limitFlag('maxRoomBytes')}, ${limitFlag('maxBytesPerAddress')} and ${limitFlag('maxMemoryBytes')}`;
  return new CrabrixError(code, message, {
    action: `Send less, purge deleted files or end another room. A relay's ${flags} set the space.`,
  });
}
