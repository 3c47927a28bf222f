import { readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { brotliCompress, constants, gzip } from 'node:zlib';
import { defineConfig, type Plugin } from 'vite';

/** Writes a .br and a .gz beside each file, so that the relay never compresses. */
const precompress: Plugin = {
  name: 'precompress',
  async writeBundle({ dir = '' }) {
    const names = (await readdir(dir, { recursive: true })).filter((name) => /\.(html|js|css|svg)$/.test(name));
    await Promise.all(
      names.map(async (name) => {
        const path = join(dir, name);
        const data = await readFile(path);
        await writeFile(
          `${path}.br`,
          await promisify(brotliCompress)(data, { params: { [constants.BROTLI_PARAM_LGBLOCK]: 16 } }),
        );
        await writeFile(`${path}.gz`, await promisify(gzip)(data, { level: 9 }));
      }),
    );
  },
};

export default defineConfig({
  // Relative, so that the page works under any sub-path.
  base: './',
  plugins: [precompress],
  worker: { format: 'es' },
  build: {
    assetsInlineLimit: 0,
    modulePreload: { polyfill: false },
    reportCompressedSize: false,
    chunkSizeWarningLimit: 1000,
  },
});
