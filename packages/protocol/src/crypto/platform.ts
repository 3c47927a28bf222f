export type Bytes = Uint8Array<ArrayBuffer>;

export interface Cipher {
  encrypt(nonce: Bytes, associated: Bytes, plain: Bytes): Promise<Bytes>;
  /** Rejects when the tag does not match. */
  decrypt(nonce: Bytes, associated: Bytes, sealed: Bytes): Promise<Bytes>;
}

export interface Signer {
  publicKey: Bytes;
  sign(message: Bytes): Promise<Bytes>;
}

export type Verifier = (message: Bytes, signature: Bytes) => Promise<boolean>;

/** `quick` takes half the time at a tenth more size. `background` leaves the thread free meanwhile. */
export type Pace = 'quick' | 'background';

/** The primitives that Node and browsers each bring. The `#platform` import picks the implementation. */
export interface Platform {
  randomBytes(length: number): Bytes;
  /** Strings are hashed as UTF-8. */
  sha256(data: Bytes | string): Bytes;
  /** HKDF-SHA-256 with no salt, to 32 bytes. */
  derive(secret: Bytes, info: string): Promise<Bytes>;
  /** AES-256-GCM with a 128-bit tag after the ciphertext. */
  cipher(key: Bytes): Promise<Cipher>;
  /** Ed25519, from a 32-byte seed. */
  signer(seed: Bytes): Promise<Signer>;
  verifier(publicKey: Bytes): Promise<Verifier>;
  /** The zlib format. The pace is a wish, for a platform that has the choice. */
  deflate(data: Bytes, pace?: Pace): Promise<Bytes>;
  /** Rejects as soon as the output passes `maxBytes`. Knowing its size saves gathering it in parts. */
  inflate(data: Bytes, maxBytes: number, expectedBytes?: number): Promise<Bytes>;
}

/** Both platforms import a bare Ed25519 seed only inside this PKCS #8 wrapper (RFC 8410). */
export function pkcs8(seed: Bytes): Bytes {
  return Uint8Array.of(48, 46, 2, 1, 0, 48, 5, 6, 3, 43, 101, 112, 4, 34, 4, 32, ...seed);
}
