import { HighlightStyle, syntaxHighlighting } from '@codemirror/language';
import type { Extension } from '@codemirror/state';
import { tags } from '@lezer/highlight';

/** One palette for every language. The classes are in editor.css. */
export const highlighting: Extension = syntaxHighlighting(
  HighlightStyle.define([
    { tag: [tags.keyword, tags.modifier, tags.self], class: 'syntax-keyword' },
    { tag: [tags.string, tags.character, tags.monospace], class: 'syntax-string' },
    { tag: [tags.number, tags.bool, tags.escape, tags.atom], class: 'syntax-number' },
    { tag: [tags.typeName, tags.namespace, tags.attributeName], class: 'syntax-type' },
    {
      tag: [tags.function(tags.variableName), tags.function(tags.propertyName), tags.macroName, tags.link, tags.url],
      class: 'syntax-function',
    },
    { tag: [tags.meta, tags.special(tags.variableName), tags.labelName], class: 'syntax-meta' },
    { tag: tags.comment, class: 'syntax-comment' },
    { tag: tags.heading, class: 'syntax-heading' },
    { tag: tags.strong, class: 'syntax-strong' },
    { tag: tags.emphasis, class: 'syntax-emphasis' },
  ]),
);
