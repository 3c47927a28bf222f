import type { Room } from '@crabrix/room';
import { signal } from '@preact/signals';
import { notify, report } from '../ui/toasts.tsx';

/** Something that needs the relay. It stops trying when the signal fires. */
export type Work = (signal: AbortSignal) => Promise<unknown>;

/** Does `work` once the room is connected, however long that takes, unless the signal fires first. */
export async function whenConnected(room: Room, signal: AbortSignal, work: Work): Promise<void> {
  const isAway = (): boolean => room.connectionState.name === 'reconnecting';
  for (;;) {
    await room.watch.until(() => !isAway(), Number.POSITIVE_INFINITY, signal);
    signal.throwIfAborted();
    try {
      await work(signal);
      if (signal.aborted) notify({ text: 'It was too late to cancel: that had already been sent, and is done.' });
      return;
    } catch (error) {
      // A call that waits for the relay in vain fails with the cause of the outage, and has sent nothing.
      const state = room.connectionState;
      if (state.name !== 'reconnecting' || error !== state.cause) throw error;
    }
  }
}

export interface Waiting {
  /** What is to be done, as in "Delete main.rs". */
  label: string;
  cancel(): void;
}

/** The actions that were asked for outside a dialog and are not done yet. */
export class WaitingActions {
  readonly all = signal<Waiting[]>([]);

  /** Shows the action while it waits, and a refusal if there is one. Says whether it was done. */
  async attempt(label: string, work: Work): Promise<boolean> {
    const cancelled = new AbortController();
    const hide = (): void => {
      this.all.value = this.all.value.filter((other) => other !== waiting);
    };
    const waiting = { label, cancel: () => cancelled.abort() };
    cancelled.signal.onabort = hide;
    this.all.value = [...this.all.value, waiting];
    try {
      await work(cancelled.signal);
      return true;
    } catch (error) {
      if (error !== cancelled.signal.reason) report(error);
      return false;
    } finally {
      hide();
    }
  }
}
