// Packs dist/ into the archive that Go, Rust and the plugin carry. With --check, only says whether theirs are current.
// With --into FOLDER, writes to the copies of those three in that folder.
import { isUtf8 } from 'node:buffer';
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join, sep } from 'node:path';
import { parseArgs } from 'node:util';
import { gunzipSync, gzipSync } from 'node:zlib';
import { build } from 'esbuild';
import { type PackedFile, sha256 } from '../packages/cli/src/bridge/unpack.ts';

const { values } = parseArgs({ options: { check: { type: 'boolean' }, into: { type: 'string', default: '.' } } });
const ARCHIVES = ['go/crabrix', 'rust', 'plugin'].map((folder) => join(values.into, folder, 'bridge.js.gz'));
/** Declarations and CommonJS wrappers serve importers only, and the relay can serve the page without compressed copies. */
const LEFT_OUT = /\.(d\.c?ts|cjs|stamp|map|br|gz)$/;
const GZIP_SYSTEM_BYTE = 9;
const UNKNOWN_SYSTEM = 255;

function packed(path: string, bytes: Buffer): PackedFile {
  const encoding = isUtf8(bytes) ? 'utf8' : 'base64';
  return { path, sha256: sha256(bytes), encoding, data: bytes.toString(encoding) };
}

function contents(): PackedFile[] {
  const built = readdirSync('dist', { recursive: true, encoding: 'utf8' })
    .map((path) => path.replaceAll(sep, '/'))
    .filter((path) => !LEFT_OUT.test(path) && statSync(join('dist', path)).isFile())
    .sort();
  return [
    packed('package.json', Buffer.from('{ "type": "module" }\n')),
    ...['LICENSE', 'ThirdPartyNotices.txt'].map((path) => packed(path, readFileSync(path))),
    ...built.map((path) => packed(path, readFileSync(join('dist', path)))),
  ];
}

async function selfUnpackingScript(): Promise<Buffer> {
  const { outputFiles } = await build({
    entryPoints: ['packages/cli/src/bridge/unpack.ts'],
    bundle: true,
    write: false,
    platform: 'node',
    format: 'iife',
    globalName: 'bridge',
    // Old versions of Node must get far enough to say that they are too old.
    target: 'node10',
  });
  const rows = contents().map((file) => JSON.stringify(file));
  return Buffer.from(`${outputFiles[0]?.text}console.log(JSON.stringify(bridge.unpack([\n${rows.join(',\n')}\n])));\n`);
}

/** Compares what is inside, since versions of zlib compress differently. */
function holds(archive: string, script: Buffer): boolean {
  try {
    return gunzipSync(readFileSync(archive)).equals(script);
  } catch {
    return false;
  }
}

const script = await selfUnpackingScript();
const stale = ARCHIVES.filter((archive) => !holds(archive, script));
if (stale.length === 0) {
  console.log('The bridge is current.');
} else if (values.check) {
  console.error(`Stale: ${stale.join(', ')}. Run \`npm run bridge\` and commit the result.`);
  process.exitCode = 1;
} else {
  const compressed = gzipSync(script, { level: 9 });
  compressed[GZIP_SYSTEM_BYTE] = UNKNOWN_SYSTEM;
  for (const archive of ARCHIVES) writeFileSync(archive, compressed);
  console.log(`Wrote ${compressed.length} bytes to ${ARCHIVES.join(', ')}.`);
}
