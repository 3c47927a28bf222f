import { readFile } from 'node:fs/promises';
import { defineConfig, type Options } from 'tsup';

/** What programs can import. Each also gets declarations and a CommonJS door onto the same module. */
export const PUBLIC_ENTRIES = {
  index: 'packages/sdk/src/index.ts',
  mcp: 'packages/mcp/src/index.ts',
  relay: 'packages/cli/src/relay-entry.ts',
};

/** Yjs warns when it finds its marker on the global object. The bundled copy is private, so it takes its own. */
const privateYjs: NonNullable<Options['esbuildPlugins']>[number] = {
  name: 'private-yjs',
  setup(build) {
    build.onLoad({ filter: /yjs\.mjs$/ }, async ({ path }) => ({
      contents: (await readFile(path, 'utf8')).replace("'__ $YJS$ __'", 'Symbol()'),
    }));
  },
};

export default defineConfig({
  entry: {
    ...PUBLIC_ENTRIES,
    cli: 'packages/cli/src/bin.ts',
    'local-relay': 'packages/cli/src/local-relay-entry.ts',
    'engine-worker': 'packages/engine/src/engine-worker.ts',
  },
  format: 'esm',
  target: 'node20',
  splitting: true,
  clean: true,
  silent: true,
  metafile: true,
  removeNodeProtocol: false,
  noExternal: [/./],
  esbuildPlugins: [privateYjs],
  // `ws` would otherwise load native add-ons that happen to be installed beside the package.
  env: { WS_NO_BUFFER_UTIL: '1', WS_NO_UTF_8_VALIDATE: '1' },
  // Bundled CommonJS dependencies require Node's own modules.
  banner: {
    js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
  },
});
