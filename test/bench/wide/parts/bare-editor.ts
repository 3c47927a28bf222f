import { build } from 'esbuild';
import type { Page } from 'playwright-core';
import { ROOT } from '../places.ts';

const SCRIPT = `
import { defaultKeymap } from '@codemirror/commands';
import { rust } from '@codemirror/lang-rust';
import { defaultHighlightStyle, syntaxHighlighting } from '@codemirror/language';
import { EditorView, keymap, lineNumbers } from '@codemirror/view';

window.edit = (doc) => {
  const extensions = [
    keymap.of(defaultKeymap),
    EditorView.contentAttributes.of({ 'aria-label': 'Code' }),
    EditorView.theme({ '&': { height: '510px', fontSize: '13.5px' }, '.cm-scroller': { lineHeight: 1.6 } }),
    lineNumbers(),
    rust(),
    syntaxHighlighting(defaultHighlightStyle),
  ];
  new EditorView({ doc, extensions, parent: document.body });
};`;

/** CodeMirror with highlighting and nothing else, about as large as in a room: the least that a key can cost. */
export async function showBareEditor(page: Page, text: string): Promise<void> {
  const { outputFiles } = await build({ stdin: { contents: SCRIPT, resolveDir: ROOT }, bundle: true, write: false });
  await page.addScriptTag({ content: outputFiles[0]!.text });
  await page.evaluate((doc) => (window as any).edit(doc), text);
}
