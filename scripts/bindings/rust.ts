import type { Definition, Field, Model, Ref, Variant } from './model.ts';
import { capitalized, comment, durationOf, HEADER, isOnByDefault, pascal, snake, withValues } from './words.ts';

const PLAIN = { string: 'String', boolean: 'bool', number: 'usize', time: 'String', error: 'crate::Error' };
const KEYWORDS: Record<string, string> = { type: 'type_name', self: 'is_self' };
const RECEIVED = '#[derive(Debug, Clone, PartialEq, Deserialize)]';

function nameOf(field: string): string {
  return KEYWORDS[field] ?? snake(field).replace(/^(as|fn|in|loop|match|mod|move|ref|use|where)$/, 'r#$1');
}

function typeOf(ref: Ref): string {
  if ('source' in ref) return ref.source;
  if ('of' in ref) return ref.kind === 'list' ? `Vec<${typeOf(ref.of)}>` : `BTreeMap<String, ${typeOf(ref.of)}>`;
  return 'name' in ref ? ref.name : PLAIN[ref.kind];
}

/** The library's words, with Rust's names in them. */
function docOf(text: string): string {
  const inRust = capitalized(text.trim())
    .replace(/`([a-z]+[A-Z]\w*)`/g, (_, name) => `\`${snake(name)}\``)
    .replace(/\[(\w+)\]/g, '[`$1`](crate::$1)')
    .replace(/\b[Nn]ull\b/g, '`None`')
    .replace('An ISO time', 'An RFC 3339 time')
    .replace('25,000', '[`MAX_WAIT`](crate::MAX_WAIT)')
    .replace(/`'(\w+)'`/g, '`"$1"`');
  return comment('///', inRust, 108);
}

function attribute(...parts: (string | false)[]): string {
  const given = parts.filter(Boolean);
  return given.length > 0 ? `#[serde(${given.join(', ')})]\n` : '';
}

function renaming(field: string): string | false {
  return field in KEYWORDS && `rename = "${field}"`;
}

/** An absent flag is false and an absent list is empty. Anything else that may be absent is an `Option`. */
function receivedField({ name, doc, type, optional, nullable }: Field, visibility: string): string {
  const hasDefault = ['boolean', 'list', 'map', 'given'].includes(type.kind);
  const rustType = (optional || nullable) && !hasDefault ? `Option<${typeOf(type)}>` : typeOf(type);
  const serde = attribute(renaming(name), optional && hasDefault && 'default');
  return `${docOf(withValues(doc, type))}${serde}${visibility}${nameOf(name)}: ${rustType},`;
}

function enumOf(name: string, variants: Variant[]): string {
  const lines = variants.map(({ value, doc, fields }) => {
    const body = fields.length > 0 ? ` {\n${fields.map((field) => receivedField(field, '')).join('\n')}\n}` : '';
    return `${docOf(doc)}#[serde(rename = "${value}")]\n${pascal(value).replace(/^\d/, 'E$&')}${body},`;
  });
  return `pub enum ${name} {\n${lines.join('\n')}\n}\n`;
}

function resultOf(model: Model, definition: Definition): string {
  const { name, doc, style, variants } = definition;
  const tagged = `${RECEIVED}\n#[serde(tag = "kind", rename_all_fields = "camelCase")]\n#[non_exhaustive]\n`;
  if (variants && definition.fields.length === 0) {
    const kinds = `\nimpl ${name} {\npub(crate) const KINDS: &[&str] = &${JSON.stringify(variants.map(({ value }) => value))};\n}\n`;
    return docOf(doc) + tagged + enumOf(name, variants) + (name === 'Notice' ? kinds : '');
  }
  const lines = [
    ...model.ownFields(definition, definition.fields).map((field) => receivedField(field, 'pub ')),
    ...(style.embeds ?? []).map((embedded) => `#[serde(flatten)]\npub ${snake(embedded)}: ${embedded},`),
    ...(variants ? [`#[serde(flatten)]\npub kind: ${name}Kind,`] : []),
    style.extra ?? '',
  ];
  const traits = style.exhaustive
    ? '#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]'
    : `${RECEIVED}\n#[non_exhaustive]`;
  const struct = `${docOf(doc)}${traits}\n#[serde(rename_all = "camelCase")]\npub struct ${name} {\n${lines.join('\n')}\n}\n`;
  return variants
    ? `${struct}\n${docOf(`The kinds of [${name}].`)}${tagged}${enumOf(`${name}Kind`, variants)}`
    : struct;
}

/** How a builder takes a field: its method's name, the parameter's type if it has one, and the value to send. */
function setterOf(field: Field, takesFlags: boolean): { name: string; takes?: string; value: string; stored: string } {
  const duration = durationOf(field.name);
  const name = nameOf(duration?.name ?? field.name);
  const stored = typeOf(field.type);
  if (duration?.unit === 'Ms') return { name, takes: 'Duration', value: `milliseconds(${name})`, stored: 'u32' };
  if (duration) return { name, takes: 'Duration', value: `${name}.as_secs_f64() / 60.0`, stored: 'f64' };
  if (stored === 'bool' && !takesFlags && !isOnByDefault(field.doc)) return { name, value: 'true', stored };
  if (stored === 'String') return { name, takes: 'impl Into<String>', value: `${name}.into()`, stored };
  if (stored !== 'Vec<String>') return { name, takes: stored, value: name, stored };
  return {
    name,
    takes: 'impl IntoIterator<Item = impl Into<String>>',
    value: `${name}.into_iter().map(Into::into).collect()`,
    stored,
  };
}

function builderOf({ name, doc, style, fields }: Definition): string {
  const [start = 'new', ...needed] = style.start ?? [];
  const all = fields.map((field) => ({ field, key: nameOf(field.name), ...setterOf(field, !!style.settings) }));
  const first = needed.flatMap((each) => all.filter(({ field }) => field.name === each));
  const missing = all.find((each) => !each.field.optional && !first.includes(each));
  if (missing) throw new Error(`${name} needs ${missing.field.name}. Add it to the shape's start in scripts/bindings.`);

  const members = all.map(({ field, key, stored }) => {
    return `${attribute(renaming(field.name), 'skip_serializing_if = "Option::is_none"')}pub(crate) ${key}: Option<${stored}>,`;
  });
  const initial = all.map((each) => `${each.key}: ${first.includes(each) ? `Some(${each.value})` : 'None'}`);
  const explained = first.map((each) => (each.field.doc ? `///\n${docOf(`\`${each.name}\`: ${each.field.doc}`)}` : ''));
  const methods = [
    `/// Sets ${first.length > 0 ? 'only what is needed' : 'nothing yet'}.\n${explained.join('')}` +
      `pub fn ${start}(${first.map((each) => `${each.name}: ${each.takes}`).join(', ')}) -> Self {\nSelf { ${initial.join(', ')} }\n}`,
    ...all
      .filter((each) => !first.includes(each) && !style.manual?.includes(each.field.name))
      .map(({ field, key, name: method, takes, value }) => {
        const signature = `pub fn ${method}(mut self${takes ? `, ${method}: ${takes}` : ''}) -> Self`;
        return `${docOf(withValues(field.doc, field.type))}${signature} {\nself.${key} = Some(${value});\nself\n}`;
      }),
  ];
  const traits = [!style.settings && 'Debug', 'Clone', first.length === 0 && 'Default', 'Serialize'].filter(Boolean);
  const struct = `#[derive(${traits.join(', ')})]\n#[serde(rename_all = "camelCase")]\n#[must_use]\npub struct ${name} {\n${members.join('\n')}\n}`;
  return `${docOf(doc)}${struct}\n\nimpl ${name} {\n${methods.join('\n\n')}\n}\n`;
}

function definitionOf(model: Model, definition: Definition): string {
  const { name, doc, group, style, variants = [] } = definition;
  if (group === 'options') return builderOf(definition);
  if (group === 'results') return resultOf(model, definition);
  const traits = '#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]\n';
  return docOf(doc) + traits + (style.exhaustive ? '' : '#[non_exhaustive]\n') + enumOf(name, variants);
}

const IMPORTS: Record<Definition['group'], string> = {
  enums: 'use serde::{Deserialize, Serialize};',
  options:
    'use std::collections::BTreeMap;\nuse std::time::Duration;\n\nuse serde::Serialize;\n\nuse super::*;\nuse crate::client::milliseconds;',
  results: 'use std::collections::BTreeMap;\n\nuse serde::{Deserialize, Serialize};\n\nuse super::*;',
};

/** One file, before rustfmt. */
export function rustSource(model: Model, group: Definition['group']): string {
  const body = model.definitions.flatMap((each) => (each.group === group ? definitionOf(model, each) : [])).join('\n');
  return `// ${HEADER}\n\n${IMPORTS[group]}\n\n${body}`;
}
