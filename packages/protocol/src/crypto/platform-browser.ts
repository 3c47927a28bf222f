import { fromBase64UrlEncoded } from 'lib0/buffer';
import { digest } from 'lib0/hash/sha256';
import { type Bytes, type Platform, pkcs8 } from './platform.ts';

const utf8 = new TextEncoder();

async function pipe(data: Bytes, through: GenericTransformStream, maxBytes: number): Promise<Bytes> {
  let total = 0;
  const cap = new TransformStream<Bytes, Bytes>({
    transform(chunk, output) {
      total += chunk.length;
      if (total > maxBytes) throw new RangeError(`The data inflates to more than ${maxBytes} bytes.`);
      output.enqueue(chunk);
    },
  });
  return new Uint8Array(
    await new Response(new Blob([data]).stream().pipeThrough(through).pipeThrough(cap)).arrayBuffer(),
  );
}

export const platform: Platform = {
  randomBytes: (length) => crypto.getRandomValues(new Uint8Array(length)),

  // WebCrypto only hashes asynchronously, and a revision is computed while reading.
  sha256: (data) => digest(typeof data === 'string' ? utf8.encode(data) : data) as Bytes,

  async derive(secret, info) {
    const key = await crypto.subtle.importKey('raw', secret, 'HKDF', false, ['deriveBits']);
    const hkdf = { name: 'HKDF', hash: 'SHA-256', salt: new Uint8Array(), info: utf8.encode(info) };
    return new Uint8Array(await crypto.subtle.deriveBits(hkdf, key, 256));
  },

  async cipher(bytes) {
    const key = await crypto.subtle.importKey('raw', bytes, 'AES-GCM', false, ['encrypt', 'decrypt']);
    const run = (direction: 'encrypt' | 'decrypt') => async (iv: Bytes, additionalData: Bytes, data: Bytes) =>
      new Uint8Array(await crypto.subtle[direction]({ name: 'AES-GCM', iv, additionalData }, key, data));
    return { encrypt: run('encrypt'), decrypt: run('decrypt') };
  },

  async signer(seed) {
    const key = await crypto.subtle.importKey('pkcs8', pkcs8(seed), 'Ed25519', true, ['sign']);
    const { x = '' } = await crypto.subtle.exportKey('jwk', key);
    return {
      publicKey: fromBase64UrlEncoded(x) as Bytes,
      sign: async (message) => new Uint8Array(await crypto.subtle.sign('Ed25519', key, message)),
    };
  },

  async verifier(publicKey) {
    const key = await crypto.subtle.importKey('raw', publicKey, 'Ed25519', false, ['verify']);
    return (message, signature) => crypto.subtle.verify('Ed25519', key, signature, message);
  },

  deflate: (data) => pipe(data, new CompressionStream('deflate'), Number.POSITIVE_INFINITY),

  inflate: (data, maxBytes) => pipe(data, new DecompressionStream('deflate'), maxBytes),
};
