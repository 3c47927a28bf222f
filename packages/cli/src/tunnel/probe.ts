import { CrabrixError } from '@crabrix/protocol';
import { dial } from '@crabrix/sdk/dial';

const ANSWER_MS = 8000;

export interface ProbeTarget {
  /** Follows the address. */
  path: string;
  /** What the right relay sends. */
  id: string;
}

/** Opens a WebSocket at an address as a visitor would. Gives the fault unless the right relay answers. */
export function probe(address: string, { path, id }: ProbeTarget): Promise<CrabrixError | undefined> {
  return new Promise((resolve) => {
    const finish = (fault: CrabrixError | undefined): void => {
      clearTimeout(deadline);
      resolve(fault);
      socket.close();
    };
    const stranger = new CrabrixError('RELAY_UNAVAILABLE', `${address} answers, but leads to something else.`);
    const socket = dial(address.replace(/^http/, 'ws') + path, {
      message: (data) => finish(Buffer.from(data).toString() === id ? undefined : stranger),
      closed: (cause) => finish(cause ?? stranger),
    });
    const deadline = setTimeout(() => finish(socket.stall?.() ?? stranger), ANSWER_MS);
  });
}
