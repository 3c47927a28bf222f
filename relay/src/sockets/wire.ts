import { type Bytes, PIECE_BYTES } from '@crabrix/protocol';
import * as ws from 'ws';

/** `ws` exports its framing, but its declarations leave that out. */
const { Sender } = ws as unknown as { Sender: { frame(data: Bytes, options: object): Uint8Array[] } };
const BINARY = { fin: true, opcode: 2, mask: false };

let lastFrame: Bytes | undefined;
let lastWire: Uint8Array;
/** A large frame's pieces reach each socket in turn, so the last one is not enough to remember. */
const pieces = new WeakMap<Bytes, Uint8Array>();

function framed(frame: Bytes): Uint8Array {
  const header = Sender.frame(frame, BINARY)[0] as Uint8Array;
  const wire = Buffer.allocUnsafe(header.length + frame.length);
  wire.set(header);
  wire.set(frame, header.length);
  return wire;
}

/** A frame as one WebSocket message in one buffer. A room's sockets are sent a frame in a row, and share it. */
export function onWire(frame: Bytes): Uint8Array {
  if (frame === lastFrame) return lastWire;
  const isPiece = frame.length >= PIECE_BYTES;
  lastFrame = frame;
  lastWire = (isPiece && pieces.get(frame)) || framed(frame);
  if (isPiece) pieces.set(frame, lastWire);
  return lastWire;
}

/** The bytes that a client sends for an unfragmented message: header, mask and payload (RFC 6455, section 5.2). */
export function sizeOnWire(payloadBytes: number): number {
  return payloadBytes + (payloadBytes < 126 ? 6 : payloadBytes < 65_536 ? 8 : 14);
}
