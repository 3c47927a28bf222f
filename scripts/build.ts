import { readFile, rm, writeFile } from 'node:fs/promises';
import { build as tsup } from 'tsup';
import { type Plugin, build as vite } from 'vite';
import { PUBLIC_ENTRIES } from '../tsup.config.ts';
import { buildDeclarations } from './declarations.ts';
import { noticesFor } from './notices.ts';

type Metafile = { outputs: Record<string, { inputs: Record<string, { bytesInOutput: number }> }> };

/** Each step gives the source files that ended up in its output. */
async function buildNode(): Promise<string[]> {
  await tsup({});
  const { outputs }: Metafile = JSON.parse(await readFile('dist/metafile-esm.json', 'utf8'));
  await rm('dist/metafile-esm.json');
  for (const name of Object.keys(PUBLIC_ENTRIES)) {
    await writeFile(`dist/${name}.cjs`, `module.exports = require('./${name}.js');\n`);
  }
  return Object.values(outputs).flatMap(({ inputs }) =>
    Object.keys(inputs).filter((path) => inputs[path]?.bytesInOutput),
  );
}

async function buildPlayground(): Promise<string[]> {
  const bundled: string[] = [];
  const record = (): Plugin => ({
    name: 'record-modules',
    renderChunk: (_code, chunk) => void bundled.push(...chunk.moduleIds),
  });
  await vite({
    root: 'web',
    logLevel: 'warn',
    plugins: [record()],
    worker: { plugins: () => [record()] },
    build: { outDir: '../dist/web', emptyOutDir: true },
  });
  return bundled;
}

// First, since it empties dist/. The declarations are made in a worker, beside the playground.
const inNode = await buildNode();
const [inPlayground] = await Promise.all([
  buildPlayground(),
  process.argv.includes('--no-types') || buildDeclarations(),
]);
await writeFile('ThirdPartyNotices.txt', await noticesFor([...inNode, ...inPlayground]));
