import { type Bytes, CrabrixError, type RelayFrameOf, refusalError, type Sealer } from '@crabrix/protocol';
import { Emitter } from '../async/emitter.ts';
import { SerialQueue } from '../async/serial-queue.ts';
import type { Membership } from '../connection/membership.ts';

/** Messages from one editor to another, under a key that viewers lack. They keep their order, and are lost with the socket. */
export class Signals extends Emitter<{ message: { from: string; data: Bytes } }> {
  private readonly queue = new SerialQueue();

  constructor(
    private readonly membership: Membership,
    private readonly sealer: Sealer | undefined,
  ) {
    super();
  }

  /** Waits up to `waitMs` for a connection. */
  send(to: string, data: Bytes, waitMs = 5000): Promise<void> {
    const { limits, connection, environment } = this.membership;
    const giveUpAt = environment.clock.now() + waitMs;
    return this.queue.run(async () => {
      if (!this.sealer) throw refusalError('read-only');
      const packet = await this.sealer.seal(data);
      if (packet.length > limits.maxSignalBytes) {
        throw new CrabrixError('LIMIT_EXCEEDED', `A runtime message holds at most ${limits.maxSignalBytes} bytes.`);
      }
      await this.membership.connected(giveUpAt - environment.clock.now());
      connection.send({ type: 'signal', to, packet });
    });
  }

  async receive({ from, packet }: RelayFrameOf<'signal'>): Promise<void> {
    const data = await this.sealer?.open(packet);
    if (data) this.emit('message', { from, data });
  }
}
