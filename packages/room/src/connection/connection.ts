import {
  type Cancel,
  type ClientFrame,
  CrabrixError,
  clientFrame,
  decode,
  encode,
  inPieces,
  PIECE_BYTES,
  Reassembly,
  type RelayFrame,
  type RelayFrameOf,
  refusalError,
  relayFrame,
  socketUrl,
} from '@crabrix/protocol';
import type { Environment, Socket } from './environment.ts';

const BEAT_MS = 2000;
const SILENT_BEATS = 3;
/** Joining takes several round trips, and the relay's store may be slow. */
const SILENT_BEATS_JOINING = 5;
/** A relay cuts a socket that it has not heard from in twenty seconds. */
const MUTE_BEATS = 5;
/** More than any snapshot that would open. */
const MAX_FRAME_BYTES = 192 * 1024 * 1024;
const FIRST_BACKOFF_MS = 100;
const MAX_BACKOFF_MS = 4000;

/** Hears of one thing at a time, in order: a loss comes after the frames that arrived before it. */
export interface ConnectionListener {
  /** One frame, or a run of entries. Throwing drops the socket. */
  frames(frames: [RelayFrame, ...RelayFrame[]]): Promise<void>;
  lost(cause: CrabrixError): void;
}

interface Open {
  name: 'open';
  socket: Socket;
  synced: boolean;
  /** Beats since the last message came, and since the last one went. */
  silentBeats: number;
  muteBeats: number;
  heardAt: number;
  pieces: Reassembly;
  /** Sent, and not yet reported as progress. */
  unreportedBytes: number;
  cancel: Cancel;
}

type State = Open | { name: 'waiting'; cancel?: Cancel } | { name: 'closed' };

/** Gives the frame's size. */
function sendOn(socket: Socket, frame: ClientFrame): number {
  const data = encode(clientFrame, frame);
  for (const message of inPieces(data, (piece) => encode(clientFrame, piece))) socket.send(message);
  return data.length;
}

/** One socket after another to a relay: framing, the heartbeat and backoff. */
export class Connection {
  /** Counts up with each piece that gets through, either way. */
  progress = 0;
  private state: State = { name: 'waiting' };
  private inbox: (RelayFrame | CrabrixError)[] = [];
  private draining = false;
  private failures = 0;
  private silences = 0;
  private pings = { sent: 0, answered: 0 };

  private constructor(
    private relay: string,
    private readonly environment: Environment,
    private listener: ConnectionListener | undefined,
  ) {}

  /** Resolves on the relay's greeting. What follows it waits for `listen`. */
  static open(
    relay: string,
    environment: Environment,
    signal?: AbortSignal,
  ): Promise<[Connection, RelayFrameOf<'greeting'>]> {
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const fail = (cause: unknown): void => {
        signal?.removeEventListener('abort', giveUp);
        connection.close();
        reject(cause);
      };
      const giveUp = (): void => fail(signal?.reason);
      const connection: Connection = new Connection(relay, environment, {
        async frames([frame]) {
          if (frame.type === 'refusal') throw refusalError(frame.reason, frame.status);
          if (frame.type !== 'greeting') throw connection.strangerError();
          signal?.removeEventListener('abort', giveUp);
          connection.listener = undefined;
          resolve([connection, frame]);
        },
        lost: fail,
      });
      signal?.addEventListener('abort', giveUp);
      connection.dial();
    });
  }

  listen(listener: ConnectionListener): void {
    this.listener = listener;
    void this.drain();
  }

  send(frame: ClientFrame): void {
    const { state } = this;
    if (state.name !== 'open') return;
    state.muteBeats = 0;
    state.unreportedBytes += sendOn(state.socket, frame);
  }

  /** Gives up the seat, and hears nothing more. The socket stays open until it has sent `last`. */
  leave(last?: Promise<ClientFrame | undefined>): void {
    const { state } = this;
    if (state.name !== 'open') return;
    this.state = { name: 'closed' };
    state.cancel();
    const finish = (frame?: ClientFrame): void => {
      if (frame) sendOn(state.socket, frame);
      sendOn(state.socket, { type: 'leave' });
      state.socket.close();
    };
    if (last) void last.then(finish);
    else finish();
  }

  /** Gives a test for whether the answer has come, and with it all that the relay sent before. */
  ping(): () => boolean {
    const { pings } = this;
    const number = ++pings.sent;
    this.send({ type: 'ping' });
    return () => pings.answered >= number;
  }

  /** Only a sync resets the backoff: a relay that accepts sockets and then fails must not be hammered. */
  synced(): void {
    this.failures = 0;
    this.silences = 0;
    if (this.state.name === 'open') this.state.synced = true;
  }

  /** Gives up the socket. The listener hears `lost`, and decides whether to reconnect. */
  drop(cause: CrabrixError): void {
    if (this.state.name !== 'open') return;
    this.leaveState({ name: 'waiting' });
    this.inbox.push(cause);
    void this.drain();
  }

  reconnect(): void {
    if (this.state.name !== 'waiting') return;
    const { clock, random } = this.environment;
    const ceiling = Math.min(MAX_BACKOFF_MS, FIRST_BACKOFF_MS * 2 ** this.failures++);
    this.state.cancel = clock.after(ceiling * (0.5 + random() / 2), () => this.dial());
  }

  /** Later sockets go to this address, and one that is being tried is given up. */
  moveTo(relay: string): void {
    this.relay = relay;
    this.failures = 0;
    this.drop(new CrabrixError('RELAY_UNAVAILABLE', `The room has moved to ${relay}.`));
  }

  close(): void {
    this.leaveState({ name: 'closed' });
    this.inbox = [];
  }

  private leaveState(next: State): void {
    const { state } = this;
    this.state = next;
    if (state.name !== 'closed') state.cancel?.();
    if (state.name === 'open') state.socket.close();
  }

  private dial(): void {
    const { dial, clock } = this.environment;
    const beat = (): void => {
      open.cancel = clock.after(BEAT_MS, beat);
      // Each silent attempt in a row is given longer, so that a slow link gets through in the end.
      const patience = open.synced ? SILENT_BEATS : SILENT_BEATS_JOINING * Math.min(6, 1 + this.silences);
      if (++open.silentBeats > patience) {
        this.silences++;
        const silence = new CrabrixError('NETWORK_UNREACHABLE', `The relay at ${this.relay} does not answer.`);
        this.drop(socket.stall?.() ?? silence);
        return;
      }
      // In a hidden tab one beat can take a minute.
      const isQuiet = open.silentBeats === 2 || (open.silentBeats === 1 && clock.now() - open.heardAt > 2 * BEAT_MS);
      if (open.synced && isQuiet) this.ping();
      else if (++open.muteBeats >= MUTE_BEATS && open.silentBeats === 1) this.send({ type: 'progress' });
    };
    const socket = dial(socketUrl(this.relay), {
      message: (data) => {
        if (this.state !== open) return;
        open.silentBeats = 0;
        open.heardAt = clock.now();
        this.receive(open, decode(relayFrame, data));
      },
      closed: (cause) => {
        if (this.state !== open) return;
        this.drop(cause ?? new CrabrixError('RELAY_UNAVAILABLE', `The connection to ${this.relay} closed.`));
      },
    });
    const open: Open = {
      name: 'open',
      socket,
      synced: false,
      silentBeats: 0,
      muteBeats: 0,
      heardAt: 0,
      pieces: new Reassembly(MAX_FRAME_BYTES),
      unreportedBytes: 0,
      cancel: clock.after(BEAT_MS, beat),
    };
    this.state = open;
    this.pings = { sent: 0, answered: 0 };
  }

  private receive(open: Open, frame: RelayFrame | undefined): void {
    if (!frame) this.drop(this.strangerError());
    else if (frame.type === 'piece') {
      const whole = open.pieces.add(frame);
      if (!frame.last) this.progress++;
      if (whole === 'incomplete') return;
      const inner = typeof whole === 'string' ? undefined : decode(relayFrame, whole);
      this.receive(open, inner?.type === 'piece' ? undefined : inner);
    } else if (frame.type === 'progress') {
      // A relay cannot keep a caller waiting with more progress than there was to make.
      if (open.unreportedBytes >= PIECE_BYTES / 2) this.progress++;
      open.unreportedBytes -= PIECE_BYTES;
    } else {
      this.inbox.push(frame);
      void this.drain();
    }
  }

  private strangerError(): CrabrixError {
    return new CrabrixError('RELAY_UNAVAILABLE', `${this.relay} answers, but not as a Crabrix relay does.`, {
      details: { step: 'not-a-relay' },
    });
  }

  private async drain(): Promise<void> {
    if (this.draining) return;
    this.draining = true;
    // Lets the rest of one read arrive, so that its entries are verified together.
    await undefined;
    while (this.listener && this.inbox.length > 0) {
      const next = this.inbox.shift() as RelayFrame | CrabrixError;
      if (next instanceof CrabrixError) {
        this.listener.lost(next);
        continue;
      }
      if (next.type === 'pong') this.pings.answered++;
      const run: [RelayFrame, ...RelayFrame[]] = [next];
      while (next.type === 'entry' && (this.inbox[0] as RelayFrame | undefined)?.type === 'entry') {
        run.push(this.inbox.shift() as RelayFrame);
      }
      try {
        await this.listener.frames(run);
      } catch (error) {
        if (this.state.name === 'closed') break;
        this.leaveState({ name: 'waiting' });
        this.inbox = [CrabrixError.from(error)];
      }
    }
    this.draining = false;
  }
}
