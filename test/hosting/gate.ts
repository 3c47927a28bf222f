import { systemClock } from '@crabrix/protocol';
import { dial } from '@crabrix/sdk/dial';
import { typist } from '../support/rooms.ts';

/** An editor whose network can be taken away. While the gate is shut it hears nothing, and its attempts fail at once. */
export async function gatedTypist(link: string) {
  let isOpen = true;
  let cut = () => {};
  const gated: typeof dial = (url, listener, options) => {
    if (!isOpen) {
      queueMicrotask(() => listener.closed());
      return { send() {}, close() {} };
    }
    cut = () => listener.closed();
    return dial(url, listener, options);
  };
  const person = await typist(link, { environment: { dial: gated, clock: systemClock, random: () => 0 } });
  const gate = (open: boolean) => {
    isOpen = open;
    if (!open) cut();
  };
  return { ...person, gate };
}
