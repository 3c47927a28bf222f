import { defineLanguageFacet, Language, languageDataProp } from '@codemirror/language';
import { GFM, parseCode, parser } from '@lezer/markdown';
import { rustLanguage } from './rust.ts';
import { tomlLanguage } from './toml.ts';

const FENCED = new Map<string | undefined, Language>([
  ['rust', rustLanguage],
  ['rs', rustLanguage],
  ['toml', tomlLanguage],
]);

const data = defineLanguageFacet({ commentTokens: { block: { open: '<!--', close: '-->' } } });

// The bare parser, since @codemirror/lang-markdown brings HTML, CSS and JavaScript along.
export const markdownLanguage = new Language(
  data,
  parser.configure([
    GFM,
    parseCode({ codeParser: (info) => FENCED.get(/^\w*/.exec(info)?.[0])?.parser ?? null }),
    { props: [languageDataProp.add({ Document: data })] },
  ]),
);
