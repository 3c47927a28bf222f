import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';

async function noticeOf(folder: string): Promise<string> {
  const { name, version, license } = JSON.parse(await readFile(join(folder, 'package.json'), 'utf8'));
  const files = (await readdir(folder)).filter((file) => /^(licen[cs]e|notice|copying)/i.test(file)).sort();
  const texts = await Promise.all(files.map((file) => readFile(join(folder, file), 'utf8')));
  if (!license && texts.length === 0) throw new Error(`${name} states no licence, so it cannot be bundled.`);
  const body = texts.map((text) => text.replaceAll('\r\n', '\n').trim()).join('\n\n');
  return `${name} ${version} (${license ?? 'see below'})\n\n${body || 'The package ships no licence text.'}\n`;
}

/** The licences of the packages that these bundled source files belong to. */
export async function noticesFor(bundled: string[]): Promise<string> {
  const folders = bundled.flatMap((path) => /^\0?(.*node_modules\/(?:@[^/]+\/)?[^/]+)\//.exec(path)?.[1] ?? []);
  const notices = new Set(await Promise.all([...new Set(folders)].map(noticeOf)));
  return ['Crabrix bundles the following packages.\n', ...[...notices].sort()].join(`\n${'-'.repeat(80)}\n`);
}
