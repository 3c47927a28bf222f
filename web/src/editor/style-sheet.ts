import { StyleModule } from 'style-mod';

const sheet = new CSSStyleSheet();
let mounted = '';

/**
 * CodeMirror would add a style element, which the Content-Security-Policy forbids. A constructed sheet is allowed,
 * and in a layer it also yields to the page's own rules.
 */
export function adoptEditorStyles(): void {
  document.adoptedStyleSheets = [sheet];
  StyleModule.mount = (_root, modules) => {
    const rules = [modules].flat().map((module) => module.getRules());
    const text = `@layer codemirror { ${rules.join('\n')} }`;
    if (text !== mounted) sheet.replaceSync(text);
    mounted = text;
  };
}
