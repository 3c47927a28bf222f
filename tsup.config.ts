import { readFile } from 'node:fs/promises';
import { isBuiltin } from 'node:module';
import { relative } from 'node:path';
import { pathToFileURL } from 'node:url';
import { defineConfig, type Options } from 'tsup';

/** What programs can import. Each also gets declarations and a CommonJS wrapper around the same module. */
export const PUBLIC_ENTRIES = {
  index: 'packages/sdk/src/index.ts',
  mcp: 'packages/mcp/src/index.ts',
  relay: 'packages/cli/src/commands/relay/entry.ts',
};

type Plugin = NonNullable<Options['esbuildPlugins']>[number];

/** Yjs warns when it finds its marker on the global object. The bundled copy is private, so it takes its own. */
const privateYjs: Plugin = {
  name: 'private-yjs',
  setup(build) {
    build.onLoad({ filter: /yjs\.mjs$/ }, async ({ path }) => ({
      contents: (await readFile(path, 'utf8')).replace("'__ $YJS$ __'", 'Symbol()'),
    }));
  },
};

/** Node's modules that many files import, and few commands use. */
const SELDOM_USED = /^(node:)?(child_process|https|readline|stream\/consumers|tls|tty|vm)$/;

/** Each importer gets a stand-in of its own, since a shared one would be one more file to load. */
const lazyBuiltins: Plugin = {
  name: 'lazy-builtins',
  setup(build) {
    build.onResolve({ filter: SELDOM_USED }, ({ path, importer }) => ({
      path,
      namespace: 'builtin',
      suffix: `?${relative('.', importer).replace(/\W/g, '-')}`,
    }));
    // As the prototype, which esbuild keeps when it copies a module's exports.
    build.onLoad({ filter: /./, namespace: 'builtin' }, ({ path }) => ({
      contents: `module.exports = Object.create(new Proxy({}, { get: (_, name) => name === '__esModule' ? false : process.getBuiltinModule('${path}')[name] }));`,
    }));
  },
};

const IMPORT = /\bimport\s*(?:([\w$]+)\s*,?\s*)??(?:\*\s*as\s+([\w$]+)|(\{[^}]*\}))?\s*(?:from\s*)?"([\w:/\\\n]+)";/g;

/** Importing one of Node's modules from ESM runs all its lazy getters: `node:http` alone loads the whole of `fetch`. */
function withoutBuiltinImports(code: string): string {
  return code.replace(IMPORT, (statement, whole?: string, space?: string, names?: string, wrapped = '') => {
    const name = wrapped.replaceAll('\\\n', '');
    if (!isBuiltin(name)) return statement;
    const bindings = [whole, space, names?.replace(/\s+as\s+/g, ':')].filter(Boolean);
    return bindings.map((binding) => `var ${binding}=globalThis.process.getBuiltinModule("${name}");`).join('');
  });
}

/** Every MCP `Server` builds a JSON Schema validator, a tenth of the start-up, for a method that Crabrix never calls. */
const withoutAjv: Plugin = {
  name: 'without-ajv',
  setup(build) {
    build.onLoad({ filter: /server.dist.shimsNode\.mjs$/ }, () => ({
      contents: 'export class DefaultJsonSchemaValidator {}; const own = process; export { own as process };',
    }));
  },
};

/** The MCP SDK builds all its schemas as it loads. Marked as pure, those that no server uses are left out. */
const pureSchemas: Plugin = {
  name: 'pure-schemas',
  setup(build) {
    build.onLoad({ filter: /modelcontextprotocol.core.dist.schemas-[\w-]+\.mjs$/ }, async ({ path }) => ({
      contents: (await readFile(path, 'utf8')).replace(
        /^(const \w+Schema = )([\s\S]*?);$(?=\n(?:const |\/\*\*|\n))/gm,
        '$1/* @__PURE__ */ (() => $2)();',
      ),
    }));
  },
};

/** Making the tools' JSON Schemas would be a fifth of an MCP server's start-up. */
const listedTools: Plugin = {
  name: 'listed-tools',
  setup(build) {
    build.onLoad({ filter: /tools.src.listing\.ts$/ }, async ({ path }) => ({
      contents: `export const LISTING = ${JSON.stringify((await import(pathToFileURL(path).href)).LISTING)};`,
    }));
  },
};

export default defineConfig({
  entry: {
    ...PUBLIC_ENTRIES,
    cli: 'packages/cli/src/bin.ts',
    bridge: 'packages/cli/src/bridge/entry.ts',
    'local-relay': 'packages/cli/src/commands/relay/local-entry.ts',
    'tunnel-keeper': 'packages/cli/src/tunnel/keeper-entry.ts',
    'engine-worker': 'packages/engine/src/engine-worker.ts',
  },
  format: 'esm',
  target: 'node20',
  splitting: true,
  // Less to read at each start. Names stay, and lines stay short, for stack traces.
  minifyWhitespace: true,
  minifySyntax: true,
  esbuildOptions: (options) => void Object.assign(options, { lineLimit: 120 }),
  clean: true,
  silent: true,
  metafile: true,
  removeNodeProtocol: false,
  noExternal: [/./],
  esbuildPlugins: [privateYjs, lazyBuiltins, withoutAjv, pureSchemas, listedTools],
  plugins: [{ name: 'builtin-imports', renderChunk: (code) => ({ code: withoutBuiltinImports(code) }) }],
  // `ws` would otherwise load native add-ons that happen to be installed beside the package.
  env: { WS_NO_BUFFER_UTIL: '1', WS_NO_UTF_8_VALIDATE: '1' },
  // Bundled CommonJS dependencies require Node's own modules.
  banner: {
    js: "const require = process.getBuiltinModule?.('module').createRequire(import.meta.url);",
  },
});
