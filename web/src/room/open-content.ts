import type { FileView } from '@crabrix/project';
import type { Cancel } from '@crabrix/protocol';
import type { Room, TransferProgress } from '@crabrix/room';
import { signal } from '@preact/signals';
import { whenConnected } from './waiting.ts';

const RETRY_MS = 3000;

export type ContentState =
  | { name: 'loaded' }
  | { name: 'loading'; progress?: TransferProgress }
  /** The relay lacks it, or the room closed before it came. */
  | { name: 'missing' };

/** Fetches what the open file holds. */
export class OpenContent {
  readonly state = signal<ContentState>({ name: 'loaded' });

  constructor(private readonly room: Room) {}

  /** Keeps asking until cancelled, since whoever holds missing content uploads it again on their return. */
  fetch(file: FileView | undefined): Cancel {
    const stopped = new AbortController();
    this.state.value = { name: !file || file.loaded ? 'loaded' : 'loading' };
    if (file && !file.loaded) void this.keepAsking(file, stopped.signal);
    return () => stopped.abort();
  }

  private async keepAsking(file: FileView, signal: AbortSignal): Promise<void> {
    const { room, state } = this;
    const onProgress = (progress: TransferProgress): void => {
      if (!signal.aborted && state.peek().name === 'loading') state.value = { name: 'loading', progress };
    };
    for (;;) {
      await whenConnected(room, signal, () => room.load([file], { signal, onProgress })).catch(() => {});
      if (signal.aborted) return;
      state.value = { name: file.loaded ? 'loaded' : 'missing' };
      if (file.loaded || room.connectionState.name === 'closed') return;
      await room.watch.until(() => file.loaded, RETRY_MS, signal);
    }
  }
}
