// Import this before anything else: Yjs keeps the `getRandomValues` that it finds when it loads.
import crypto from 'node:crypto';
import { createRequire } from 'node:module';
import { pathToFileURL } from 'node:url';
import { Dice } from './dice.ts';

let dice = new Dice(0);
const fill = (view: any) => dice.fill(view);
Object.assign(crypto, { randomFillSync: fill });
Object.assign(crypto.webcrypto, { getRandomValues: fill });

/** nanoid draws ahead into a pool of 128 times its first request. Each package may have its own copy. */
const POOL_BYTES = 1024;
const nanoids = await Promise.all(
  ['room'].map((name) => {
    const path = createRequire(new URL(`../../packages/${name}/package.json`, import.meta.url)).resolve('nanoid');
    return import(pathToFileURL(path).href);
  }),
);
for (const { random } of nanoids) random(POOL_BYTES / 128);

/** Makes keys, nonces, file IDs and Yjs client IDs follow from the seed. */
export function seedEntropy(seed: number) {
  for (const { random } of nanoids) random(POOL_BYTES);
  dice = new Dice(~seed);
}
