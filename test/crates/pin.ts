import { hash } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { ADAPTATIONS, BORROWED } from '../../packages/engine/src/crates/adaptations.ts';
import { packCrates } from '../../packages/engine/src/crates/pack.ts';
import { publishedCrates } from './published.ts';

const published = publishedCrates().filter(({ name }) => name !== BORROWED);
const unread = published.filter(({ name, hasBuildScript }) => hasBuildScript && !ADAPTATIONS[name]);
if (unread.length > 0)
  throw new Error(`Read the build scripts of ${unread.map(({ name }) => name)}, and add them to adaptations.ts.`);

const tarballs = new Map(
  published.map(({ name, version, features, tarball }) => [
    { name, version, checksum: hash('sha256', tarball), features },
    tarball,
  ]),
);
const bundle = await packCrates(tarballs);
const pins = { sha256: hash('sha256', bundle), crates: [...tarballs.keys()] };
writeFileSync(
  new URL('../../packages/engine/src/crates/pins.json', import.meta.url),
  `${JSON.stringify(pins, null, 2)}\n`,
);
console.log(`Pinned ${tarballs.size} crates, ${bundle.length} bytes of source.`);
