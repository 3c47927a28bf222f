import type { Extension } from '@codemirror/state';
import { EditorView } from '@codemirror/view';
import { OnDemand } from '../../on-demand.ts';
import { rustSupport } from './rust.ts';

const toml = new OnDemand(() => import('./toml.ts'));
const markdown = new OnDemand(() => import('./markdown.ts'));

/** What a file gets for its language. Read it in an effect, since all but Rust arrive after the editor. */
export function languageOf(path: string): Extension {
  if (path.endsWith('.rs')) return rustSupport;
  if (/(\.toml|(^|\/)Cargo\.lock)$/i.test(path)) return toml.loaded.value?.tomlLanguage ?? [];
  if (/\.(md|markdown)$/i.test(path)) return [markdown.loaded.value?.markdownLanguage ?? [], EditorView.lineWrapping];
  return [];
}
