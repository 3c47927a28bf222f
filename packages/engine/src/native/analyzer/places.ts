import { readFile, realpath, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { decodeText } from '@crabrix/project';
import { BOUNDS, clip, type Findings, type Place, Unanswerable } from '@crabrix/runtime/analysis';
import { DefinitionRequest, type Location, ReferencesRequest } from 'vscode-languageserver-protocol';
import { TextDocument } from 'vscode-languageserver-textdocument';
import { MIB } from '../../limits.ts';
import { cursorOf, documentOf, fileOf, type Inquiry, offsetsOf } from './inquiry.ts';
import { pathBelow } from './uris.ts';

const MAX_SOURCE_BYTES = 16 * MIB;
const MAX_PREVIEW_LENGTH = 160;

function placesOf(inquiry: Inquiry, locations: Location[]): Place[] {
  return locations.flatMap(({ uri, range }) => {
    const file = fileOf(inquiry, uri);
    if (!file) return [];
    const { line } = range.start;
    const text = documentOf(file).getText({ start: { line, character: 0 }, end: { line: line + 1, character: 0 } });
    const at = inquiry.position(file, offsetsOf(file, range)[0]);
    return { fileId: file.id, at, line: line + 1, preview: clip(text.trim(), MAX_PREVIEW_LENGTH) };
  });
}

/** Reads only Rust source that lies within one of `shelves` once every link is followed. */
async function sourceAt(
  { shelves: [library, home] }: Inquiry,
  { uri, range }: Location,
): Promise<Findings['definition']['source']> {
  for (const [{ host, inside }, folder] of [
    [library, ''],
    [home, '/registry/src'],
    [home, '/git/checkouts'],
  ] as const) {
    const path = pathBelow(inside + folder, uri);
    if (!path?.endsWith('.rs')) continue;
    const [shelf, real] = await Promise.all([realpath(host + folder), realpath(join(host + folder, path))]);
    const stats = await stat(real);
    if (!real.startsWith(`${shelf}/`) || !stats.isFile() || stats.size > MAX_SOURCE_BYTES) break;
    const text = decodeText(await readFile(real))?.text ?? '';
    const document = TextDocument.create(uri, 'rust', 0, text);
    const offset = document.offsetAt(range.start);
    const { line } = document.positionAt(text.length > BOUNDS.source ? offset - BOUNDS.source / 2 : 0);
    const start = document.offsetAt({ line, character: 0 });
    // A registry's folder is named after this machine's mirror.
    const name = folder === '/registry/src' ? path.slice(path.indexOf('/') + 1) : path;
    return { name, text: text.slice(start, start + BOUNDS.source), firstLine: line + 1, offset: offset - start };
  }
  throw new Unanswerable('It is defined in generated code, or elsewhere outside the room and its dependencies.');
}

export async function definition(inquiry: Inquiry): Promise<Findings['definition']> {
  const reply = await inquiry.server.request(DefinitionRequest.type, cursorOf(inquiry), inquiry.signal);
  const locations = [reply ?? []].flat() as Location[];
  const places = placesOf(inquiry, locations.slice(0, BOUNDS.places));
  return { places, source: places.length === 0 && locations[0] ? await sourceAt(inquiry, locations[0]) : undefined };
}

export async function references(inquiry: Inquiry): Promise<Findings['references']> {
  const parameters = { ...cursorOf(inquiry), context: { includeDeclaration: true } };
  const found = (await inquiry.server.request(ReferencesRequest.type, parameters, inquiry.signal)) ?? [];
  const own = found.filter(({ uri }) => fileOf(inquiry, uri));
  own.sort((a, b) => a.uri.localeCompare(b.uri) || a.range.start.line - b.range.start.line);
  return { places: placesOf(inquiry, own.slice(0, BOUNDS.places)), total: own.length };
}
