import { BOUNDS, type Completion, clip, type Findings, fitting } from '@crabrix/runtime/analysis';
import {
  type CompletionItem,
  CompletionRequest,
  CompletionResolveRequest,
  InsertTextFormat,
  type TextEdit,
} from 'vscode-languageserver-protocol';
import { editsOf } from './changes.ts';
import { cursorOf, type Inquiry, offsetsOf } from './inquiry.ts';

const MAX_BYTES = 16_000;
const MAX_DETAIL_LENGTH = 70;
/** An escape, a tab stop with or without a placeholder, or a bare one. */
const SNIPPET_PART = /\\(.)|\$\{\d+(?::([^}]*))?\}|\$\d+/gs;

async function itemsAt(inquiry: Inquiry): Promise<CompletionItem[]> {
  const reply = await inquiry.server.request(CompletionRequest.type, cursorOf(inquiry), inquiry.signal);
  return (Array.isArray(reply) ? reply : reply?.items) ?? [];
}

const importOf = ({ data }: CompletionItem): string | undefined => data?.imports?.[0]?.full_import_path;

/** A snippet as plain text, with the cursor at its first stop. */
function plain(snippet: string): Pick<Completion, 'text' | 'cursor'> {
  let cursor: number | undefined;
  let dropped = 0;
  const text = snippet.replace(SNIPPET_PART, (part, escaped, placeholder, at) => {
    const kept: string = escaped ?? placeholder ?? '';
    if (escaped === undefined) cursor ??= at - dropped;
    dropped += part.length - kept.length;
    return kept;
  });
  return { text, cursor: cursor === text.length ? undefined : cursor };
}

/** 0 for a name that starts with what was typed, 1 for one that holds its letters in order, and otherwise 2. */
function distance(typed: string, name: string): number {
  if (name.startsWith(typed)) return 0;
  let at = -1;
  const folded = name.toLowerCase();
  for (const letter of typed.toLowerCase()) {
    at = folded.indexOf(letter, at + 1);
    if (at < 0) return 2;
  }
  return 1;
}

/** rust-analyzer sends every candidate, and leaves the matching to its client. Only the best few travel on. */
export async function completions(inquiry: Inquiry): Promise<Findings['completions']> {
  const { file, offset } = inquiry;
  const matching = (await itemsAt(inquiry)).flatMap((item) => {
    const edit = item.textEdit as TextEdit | undefined;
    if (!edit || item.additionalTextEdits?.length || edit.newText.length > BOUNDS.prose) return [];
    const from = Math.min(offset, offsetsOf(file, edit.range)[0]);
    const rank = distance(file.text.slice(from, offset), item.filterText ?? item.label);
    const order = `${rank}${importOf(item) ? 1 : 0}${item.sortText}${item.filterText ?? item.label}`;
    return rank < 2 ? { item, edit, from, order } : [];
  });
  matching.sort((a, b) => (a.order < b.order ? -1 : 1));
  // A method comes once for each type that the receiver dereferences to, and only the first can be meant.
  const seen = new Set<string>();
  const distinct = matching.filter(({ item, edit }) => {
    const key = JSON.stringify([item.label, edit.newText, importOf(item)]);
    return !seen.has(key) && seen.add(key);
  });
  const all = distinct.slice(0, BOUNDS.completions).map(({ item, edit: { newText }, from }): Completion => {
    const path = importOf(item);
    const detail = path ? `use ${path}` : item.labelDetails?.description;
    return {
      label: clip(item.label, BOUNDS.name),
      detail: detail && clip(detail, MAX_DETAIL_LENGTH),
      ...(item.insertTextFormat === InsertTextFormat.Snippet ? plain(newText) : { text: newText }),
      replaces: offset - from,
      import: path?.slice(0, BOUNDS.line),
    };
  });
  const items = fitting(all, 0, MAX_BYTES);
  return { items, more: items.length < distinct.length };
}

/** Asked anew, since rust-analyzer resolves a completion only while nobody has typed. */
export async function importFor(inquiry: Inquiry, path: string): Promise<Findings['import']> {
  const item = (await itemsAt(inquiry)).find((each) => importOf(each) === path);
  const resolved = item && (await inquiry.server.request(CompletionResolveRequest.type, item, inquiry.signal));
  return editsOf(inquiry, inquiry.file, resolved?.additionalTextEdits ?? []);
}
