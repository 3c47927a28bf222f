import { type Bytes, concat, equalBytes, platform, sha256, toHex } from '@crabrix/protocol';

type Platform = typeof platform;

const { deflate } = platform;
/** Without the thread pool, whose timing no seed decides. */
const real: Platform = { ...platform, deflate: (data) => deflate(data) };

/** FNV-1a, spread over `length` bytes. It catches a wrong key or a changed byte, and would stop no forger. */
function checksum(length: number, ...parts: Bytes[]) {
  let hash = 0x811c9dc5;
  for (const part of parts) for (let at = 0; at < part.length; at++) hash = Math.imul(hash ^ part[at]!, 0x01000193);
  const sum = new Uint8Array(length);
  for (let at = 0; at < 4; at++) sum[at] = hash >>> (8 * at);
  return sum;
}

/** The same sizes and failures as the real primitives, at a fraction of the cost. Nothing is secret or compressed. */
const cheap: Platform = {
  ...real,
  derive: async (secret, info) => sha256(`${toHex(secret)}${info}`),
  cipher: async (key) => ({
    encrypt: async (nonce, associated, plain) => concat(plain, checksum(16, key, nonce, associated, plain)),
    async decrypt(nonce, associated, sealed) {
      const plain = sealed.subarray(0, -16);
      if (equalBytes(sealed.subarray(-16), checksum(16, key, nonce, associated, plain))) return plain;
      throw new Error('The tag does not match.');
    },
  }),
  signer: async (publicKey) => ({ publicKey, sign: async (message) => checksum(64, publicKey, message) }),
  verifier: async (publicKey) => async (message, signature) => equalBytes(signature, checksum(64, publicKey, message)),
  deflate: async (data) => data,
  inflate: async (data) => data,
};

/** Every call waits for `pause` first, as WebCrypto lets other events in before it answers. */
function slowed(base: Platform, pause: () => Promise<void>): Platform {
  const slow =
    <Given extends unknown[], Result>(call: (...given: Given) => Promise<Result>) =>
    (...given: Given) =>
      pause().then(() => call(...given));
  return {
    ...base,
    async cipher(key) {
      const { encrypt, decrypt } = await base.cipher(key);
      return { encrypt: slow(encrypt), decrypt: slow(decrypt) };
    },
    verifier: async (publicKey) => slow(await base.verifier(publicKey)),
  };
}

export type Crypto = 'real' | 'cheap';

/** Chooses the primitives behind keys that are made from now on. */
export function useCrypto(crypto: Crypto, pause?: () => Promise<void>) {
  const base = crypto === 'real' ? real : cheap;
  Object.assign(platform, pause ? slowed(base, pause) : base);
}

useCrypto('real');

/** A store at a distance: each call takes time to get there and to come back. */
export function distant<Store extends object>(store: Store, pause: () => Promise<void>): Store {
  return new Proxy(store, {
    get(target: any, name) {
      if (typeof target[name] !== 'function') return target[name];
      return async (...given: unknown[]) => {
        await pause();
        const result = await target[name](...given);
        await pause();
        return result;
      };
    },
  });
}
