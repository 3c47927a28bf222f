import type { Definition, Field, Model, Ref, Variant } from './model.ts';
import { comment, durationOf, HEADER, isOnByDefault, pascal, withValues } from './words.ts';

const PLAIN = { string: 'string', boolean: 'bool', number: 'int', time: 'time.Time', error: '*Error' };

function exported(name: string): string {
  return pascal(name).replace(/(Id|Ok|Tls|Url)(?![a-z])/g, (initials) => initials.toUpperCase());
}

function typeOf(ref: Ref): string {
  if ('source' in ref) return ref.source;
  if ('of' in ref) return (ref.kind === 'list' ? '[]' : 'map[string]') + typeOf(ref.of);
  return 'name' in ref ? ref.name : PLAIN[ref.kind];
}

/** Elsewhere the zero value stands for what is absent. */
function isPointer({ type, optional, nullable, doc }: Field): boolean {
  if (type.kind === 'struct') return optional || nullable;
  return (type.kind === 'number' && nullable) || (type.kind === 'boolean' && optional && isOnByDefault(doc));
}

/** The library's words, with Go's names in them. */
function docOf(text: string, absent = 'empty'): string {
  const inGo = text
    .replace(/\b[Nn]ull\b/g, (word) => (word === 'null' ? absent : pascal(absent)))
    .replace(/An ISO time\. ?/, '')
    .replace('25,000', '[MaxWait]')
    .replace(/`'(\w+)'`/g, '"$1"')
    .replace(/`([a-z]+[A-Z]\w*)`/g, (_, name) => exported(name))
    .replaceAll('`', '');
  return comment('//', inGo, 76);
}

function fieldOf(field: Field, isSent: boolean): string {
  const pointer = isPointer(field);
  const doc = docOf(withValues(field.doc, field.type), pointer ? 'nil' : field.type.kind === 'time' ? 'zero' : 'empty');
  const duration = isSent && durationOf(field.name);
  if (duration) return `${doc}${exported(duration.name)} time.Duration \`json:"-"\``;
  const tag = field.name + (field.optional ? ',omitempty' : '');
  return `${doc}${exported(field.name)} ${pointer ? '*' : ''}${typeOf(field.type)} \`json:"${tag}"\``;
}

function constantsOf(type: string, prefix: string, variants: Variant[]): string {
  const lines = variants.map(({ value, doc, fields }) => {
    const holds = fields.length > 0 ? ` See ${fields.map(({ name }) => exported(name)).join(', ')}.` : '';
    return `${docOf(doc + holds)}${prefix}${exported(value)} ${type} = "${value}"`;
  });
  return `type ${type} string\n\n// The values of [${type}].\nconst (\n${lines.join('\n')}\n)\n`;
}

/** Sends durations in the units that the library counts in. */
function inputOf({ name, fields }: Definition): string {
  const durations = fields.flatMap((field) => {
    const duration = durationOf(field.name);
    return duration ? [{ ...duration, key: field.name }] : [];
  });
  if (durations.length === 0) return '';
  const added = durations.map(
    ({ key, unit }) => `${pascal(key)} ${unit === 'Ms' ? 'int64' : 'float64'} \`json:"${key},omitempty"\``,
  );
  const values = durations.map(
    (each) => `o.${exported(each.name)}.${each.unit === 'Ms' ? 'Milliseconds' : 'Minutes'}()`,
  );
  return `\nfunc (o ${name}) input() any {\nreturn struct {\n${name}\n${added.join('\n')}\n}{o, ${values.join(', ')}}\n}\n`;
}

/** A union is one struct with the fields of all its kinds. */
function allFields({ name, fields, variants = [] }: Definition): Field[] {
  const byName = new Map<string, Field>();
  for (const field of [...fields, ...variants.flatMap((variant) => variant.fields)]) {
    const known = byName.get(field.name) ?? field;
    if (typeOf(known.type) !== typeOf(field.type))
      throw new Error(`${name}'s kinds differ on the type of ${field.name}.`);
    byName.set(field.name, known);
  }
  return [...byName.values()];
}

function definitionOf(model: Model, definition: Definition): string {
  const { name, doc, group, style, variants } = definition;
  const head = docOf(`${name} is ${doc}`);
  if (group === 'enums') return head + constantsOf(name, style.prefix ?? name, variants ?? []);
  const lines = [
    ...(style.embeds ?? []),
    ...(variants ? [`Kind ${name}Kind \`json:"kind"\``] : []),
    ...model.ownFields(definition, allFields(definition)).map((field) => fieldOf(field, group === 'options')),
    ...(style.extra ? [style.extra] : []),
  ];
  const struct = `${head}type ${name} struct {\n${lines.join('\n')}\n}\n`;
  if (!variants) return group === 'options' ? struct + inputOf(definition) : struct;
  const kinds =
    docOf(`${name}Kind says which fields of its [${name}] are set.`) + constantsOf(`${name}Kind`, name, variants);
  const list = `var noticeKinds = []NoticeKind{${variants.map(({ value }) => name + exported(value)).join(', ')}}\n`;
  return [struct, kinds, ...(name === 'Notice' ? [list] : [])].join('\n');
}

/** One file, before gofmt. */
export function goSource(model: Model, group: Definition['group']): string {
  const body = model.definitions.flatMap((each) => (each.group === group ? definitionOf(model, each) : [])).join('\n');
  return `// ${HEADER}\n\npackage crabrix\n\n${/\btime\.[A-Z]/.test(body) ? 'import "time"\n\n' : ''}${body}`;
}
