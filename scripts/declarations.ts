import { readdir, readFile, realpath, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { build as tsup } from 'tsup';
import { PUBLIC_ENTRIES } from '../tsup.config.ts';

const WORKSPACES = 'node_modules/@crabrix';

/** Reached through node_modules, a workspace would count as someone else's package and stay an import. */
async function workspacePaths(): Promise<Record<string, string[]>> {
  const paths: Record<string, string[]> = {};
  for (const link of await readdir(WORKSPACES)) {
    const folder = await realpath(join(WORKSPACES, link));
    const { name, exports = {} } = JSON.parse(await readFile(join(folder, 'package.json'), 'utf8'));
    for (const [subpath, file] of Object.entries<string>(exports))
      paths[name + subpath.slice(1)] = [join(folder, file)];
  }
  return paths;
}

/** Users have no package but Node's types, so a declaration that imports one fails the build. */
export async function buildDeclarations(): Promise<void> {
  const dts = { only: true, compilerOptions: { paths: await workspacePaths() } };
  await tsup({ config: false, entry: PUBLIC_ENTRIES, format: 'esm', silent: true, dts });
  for (const name of (await readdir('dist')).filter((file) => file.endsWith('.d.ts'))) {
    // Imports for their side effects are left over from types that were shaken out.
    const types = (await readFile(`dist/${name}`, 'utf8')).replace(/^import '[^.].*\n/gm, '');
    const foreign = /^(?:import|export) .*from '(?!node:|\.)(.*)'/m.exec(types);
    if (foreign) throw new Error(`The public types in ${name} need the package ${foreign[1]}.`);
    await writeFile(`dist/${name}`, types);
    await writeFile(`dist/${name.replace(/ts$/, 'cts')}`, types.replaceAll(".js';", ".cjs';"));
  }
}
