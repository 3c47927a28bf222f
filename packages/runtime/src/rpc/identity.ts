import {
  type Bytes,
  CrabrixError,
  concat,
  fromHex,
  platform,
  randomBytes,
  type Signer,
  sha256,
  toHex,
} from '@crabrix/protocol';

const FINGERPRINT_BYTES = 10;

/** An identity in a seat. */
export interface Peer {
  seat: string;
  /** The Ed25519 public key, in hex. */
  key: string;
  fingerprint: string;
}

/** A program that asks its own person for its own machine. */
export const OWN: Peer = { seat: '', key: '', fingerprint: 'self' };

const grouped = (digits: string): string => digits.replace(/(.{4})(?!$)/g, '$1-');

export function peerAt(seat: string, key: string): Peer {
  return { seat, key, fingerprint: grouped(toHex(sha256(fromHex(key) as Bytes).subarray(0, FINGERPRINT_BYTES))) };
}

/** Forgives case, spaces and missing dashes. */
export function parseFingerprint(text: string): string {
  const digits = text.toLowerCase().replace(/[\s-]/g, '');
  if (digits.length === FINGERPRINT_BYTES * 2 && /^[0-9a-f]+$/.test(digits)) return grouped(digits);
  throw new CrabrixError('INVALID_ARGUMENT', 'A fingerprint is five groups of four hex digits.', {
    action: 'Copy the whole fingerprint from the list of runtime clients. A name does not identify anyone.',
  });
}

export function newId(): string {
  return toHex(randomBytes(8));
}

/** What a signature is good for: one room, one seat, and either the addressee's fingerprint or `seat` for the proof. */
export interface Scope {
  roomId: string;
  seat: string;
  to: string;
}

function scoped({ roomId, seat, to }: Scope, body: Bytes = new Uint8Array()): Bytes {
  return concat(new TextEncoder().encode(`crabrix runtime 1\n${roomId}\n${seat}\n${to}\n`), body);
}

export async function isSignedBy(key: Bytes, signature: Bytes, scope: Scope, body?: Bytes): Promise<boolean> {
  try {
    return await (await platform.verifier(key))(scoped(scope, body), signature);
  } catch {
    return false;
  }
}

/** A key pair that lives in memory for one stay in one room. */
export class Identity {
  readonly publicKey: Bytes;
  readonly key: string;
  readonly fingerprint: string;

  private constructor(private readonly signer: Signer) {
    this.publicKey = signer.publicKey;
    this.key = toHex(signer.publicKey);
    this.fingerprint = peerAt('', this.key).fingerprint;
  }

  static async create(): Promise<Identity> {
    return new Identity(await platform.signer(randomBytes(32)));
  }

  sign(scope: Scope, body?: Bytes): Promise<Bytes> {
    return this.signer.sign(scoped(scope, body));
  }
}
