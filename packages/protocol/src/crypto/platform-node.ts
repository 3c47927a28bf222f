import crypto from 'node:crypto';
import { promisify } from 'node:util';
import zlib from 'node:zlib';
import { type Bytes, type Platform, pkcs8 } from './platform.ts';

const TAG_BYTES = 16;
/** Less than this is deflated in about a millisecond, which is not worth a trip to the thread pool. */
const BACKGROUND_BYTES = 32 * 1024;
/** Each chunk of output is one such trip. */
const CHUNK_BYTES = 128 * 1024;

const deflate = promisify(zlib.deflate);

// Node's synchronous calls are several times quicker than its WebCrypto, which goes through the thread pool.
export const platform: Platform = {
  randomBytes: (length) => crypto.randomFillSync(new Uint8Array(length)),

  sha256: (data) => crypto.hash('sha256', data, 'buffer'),

  derive: async (secret, info) => new Uint8Array(crypto.hkdfSync('sha256', secret, '', info, 32)),

  async cipher(bytes) {
    const key = crypto.createSecretKey(bytes);
    return {
      async encrypt(nonce, associated, plain) {
        const cipher = crypto.createCipheriv('aes-256-gcm', key, nonce).setAAD(associated);
        return Buffer.concat([cipher.update(plain), cipher.final(), cipher.getAuthTag()]);
      },
      async decrypt(nonce, associated, sealed) {
        const decipher = crypto.createDecipheriv('aes-256-gcm', key, nonce, { authTagLength: TAG_BYTES });
        decipher.setAAD(associated).setAuthTag(sealed.subarray(-TAG_BYTES));
        const plain = decipher.update(sealed.subarray(0, -TAG_BYTES));
        decipher.final();
        return plain;
      },
    };
  },

  async signer(seed) {
    const key = crypto.createPrivateKey({ key: Buffer.from(pkcs8(seed)), format: 'der', type: 'pkcs8' });
    return {
      publicKey: Buffer.from(key.export({ format: 'jwk' }).x ?? '', 'base64url'),
      sign: async (message) => crypto.sign(null, message, key),
    };
  },

  async verifier(publicKey) {
    const x = Buffer.from(publicKey).toString('base64url');
    const key = crypto.createPublicKey({ key: { kty: 'OKP', crv: 'Ed25519', x }, format: 'jwk' });
    return async (message, signature) => crypto.verify(null, message, key, signature);
  },

  async deflate(data, pace) {
    if (pace === 'background' && data.length >= BACKGROUND_BYTES) return deflate(data, { chunkSize: CHUNK_BYTES });
    return zlib.deflateSync(data, pace === 'quick' ? { level: 3 } : {});
  },

  async inflate(data, maxBytes, expectedBytes) {
    const { buffer, engine } = zlib.inflateSync(data, {
      info: true,
      maxOutputLength: maxBytes,
      // With a byte to spare, or zlib would take another chunk to find that nothing follows.
      chunkSize: expectedBytes && Math.max(zlib.constants.Z_MIN_CHUNK, expectedBytes + 1),
    }) as unknown as { buffer: Bytes; engine: zlib.Inflate };
    // As browsers do, or a page would skip a packet that the others use.
    if (engine.bytesWritten < data.length) throw new RangeError('Something follows the compressed data.');
    return buffer;
  },
};
