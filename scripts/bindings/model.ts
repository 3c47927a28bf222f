import ts from 'typescript';
import { ENUMS } from './enums.ts';
import { OPTIONS } from './options.ts';
import { RESULTS } from './results.ts';
import type { Language, Shape, Style } from './shape.ts';
import { pascal } from './words.ts';

/** What concerns brief results, which are for models. The bridge never asks for one. */
const BRIEF_ONLY = /^(brief|folders|totals|more[A-Z]\w+|changesOnly|tooLarge|nextLine|lineCut|Snapshot\.nextCursor)$/;

export type Ref =
  | { kind: 'string'; values?: string[] }
  | { kind: 'boolean' | 'number' | 'time' | 'error' }
  | { kind: 'list' | 'map'; of: Ref }
  | { kind: 'enum' | 'struct'; name: string }
  /** A type that the shape's style gives. */
  | { kind: 'given'; source: string };

export interface Field {
  name: string;
  doc: string;
  type: Ref;
  optional: boolean;
  nullable: boolean;
}

export interface Variant {
  value: string;
  doc: string;
  fields: Field[];
}

/** An enum has only `variants`, a struct only `fields`. In a union, `fields` are those that all kinds have. */
export interface Definition {
  name: string;
  doc: string;
  group: 'enums' | 'options' | 'results';
  style: Style;
  fields: Field[];
  variants?: Variant[];
}

const GROUPS = { enums: ENUMS, options: OPTIONS, results: RESULTS };

const partsOf = (type: ts.Type): ts.Type[] => (type.isUnion() ? type.types : [type]);
const literalsOf = (parts: ts.Type[]): string[] =>
  parts.flatMap((part) => (part.isStringLiteral() ? part.value : [])).sort();

/** The checker's own order depends on what else it has seen. */
function byDeclaration(...pair: [ts.Symbol, ts.Symbol]): number {
  const [a, b] = pair.map(({ declarations }) => declarations?.[0]);
  const [left = '', right = ''] = [a, b].map((node) => node?.getSourceFile().fileName);
  return left === right ? (a?.pos ?? 0) - (b?.pos ?? 0) : left < right ? 1 : -1;
}

/** Compiles the shapes' types against the library's source. `added` is text to append to files, by their path's end. */
export function compileShapes(added: Record<string, string> = {}) {
  const shapes = Object.values(GROUPS).flatMap((group) => Object.values(group));
  const sources = shapes.flatMap(({ type, go, rust }) => [
    type,
    ...[go, rust].flatMap((style) => (style ? (style.type ?? []) : [])),
  ]);
  const unique = [...new Set(sources)];
  const text = `import type * as Api from '@crabrix/sdk';\n${unique.map((type, n) => `export type T${n} = ${type};`).join('\n')}`;

  const { config } = ts.readConfigFile('tsconfig.json', ts.sys.readFile);
  const { options } = ts.convertCompilerOptionsFromJson(config.compilerOptions, ts.sys.getCurrentDirectory());
  const root = ts.sys.resolvePath('scripts/bindings/shapes.virtual.ts').replaceAll('\\', '/');
  const host = ts.createCompilerHost(options);
  host.readFile = (path) => {
    const suffix = Object.entries(added).find(([end]) => path.endsWith(end))?.[1] ?? '';
    return path === root ? text : ts.sys.readFile(path)?.concat(suffix);
  };
  const program = ts.createProgram([root], options, host);
  const file = program.getSourceFile(root) as ts.SourceFile;
  const faults = [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)];
  if (faults.length > 0)
    throw new Error(`A shape in scripts/bindings no longer fits the library.\n${ts.formatDiagnostics(faults, host)}`);
  const checker = program.getTypeChecker();
  const types = file.statements.filter(ts.isTypeAliasDeclaration).map((alias) => checker.getTypeAtLocation(alias.name));
  return { checker, typeOf: (source: string) => types[unique.indexOf(source)] as ts.Type };
}

/** The library's types as one language is to have them. */
export class Model {
  readonly definitions: Definition[] = [];
  private readonly checker: ts.TypeChecker;
  /** Objects by identity, enums by their values. */
  private readonly names = new Map<ts.Type | string, string>();

  constructor({ checker, typeOf }: ReturnType<typeof compileShapes>, language: Language) {
    this.checker = checker;
    const wanted = Object.entries(GROUPS).flatMap(([group, shapes]) =>
      Object.entries(shapes).flatMap(([key, shape]) => {
        const style = shape[language] ?? {};
        if (!style) return [];
        const [name, type] = [style.name ?? key, typeOf(style.type ?? shape.type)];
        this.names.set(group === 'enums' ? literalsOf(partsOf(type)).join() : type, name);
        return [{ name, type, shape, style, group: group as Definition['group'] }];
      }),
    );
    for (const { type, shape, ...head } of wanted) this.define(type, shape, head);
  }

  /** A definition's own fields: without those of the types that it embeds. */
  ownFields({ style }: Definition, fields: Field[]): Field[] {
    const embedded = this.definitions.filter(({ name }) => style.embeds?.includes(name)).flatMap((each) => each.fields);
    return fields.filter((field) => !embedded.some(({ name }) => name === field.name));
  }

  private define(
    type: ts.Type,
    { doc, values = {} }: Pick<Shape, 'doc' | 'values'>,
    head: Pick<Definition, 'name' | 'group' | 'style'>,
  ): void {
    const definition: Definition = { ...head, doc, fields: [] };
    this.definitions.push(definition);
    if (!type.isUnion()) {
      definition.fields = this.fieldsOf(type, definition);
      return;
    }
    const variants = type.types.flatMap((part): Omit<Variant, 'doc'>[] => {
      if (part.isStringLiteral()) return [{ value: part.value, fields: [] }];
      const kind = part.getProperty('kind');
      if (!kind) throw new Error(`${head.name} is a union whose members have no kind.`);
      const fields = this.fieldsOf(part, definition).filter(({ name }) => name !== 'kind');
      return literalsOf(partsOf(this.checker.getTypeOfSymbol(kind))).map((value) => ({ value, fields }));
    });
    const isIn = (fields: Field[], field: Field): boolean => fields.some(({ name }) => name === field.name);
    definition.fields =
      variants[0]?.fields.filter((field) => variants.every(({ fields }) => isIn(fields, field))) ?? [];
    const order = [...Object.keys(values), ...variants.map(({ value }) => value).sort()];
    definition.variants = variants
      .sort((a, b) => order.indexOf(a.value) - order.indexOf(b.value))
      .map(({ value, fields }) => ({
        value,
        doc: values[value] ?? '',
        fields: fields.filter((field) => !isIn(definition.fields, field)),
      }));
  }

  private fieldsOf(type: ts.Type, owner: Definition): Field[] {
    return this.checker
      .getPropertiesOfType(type)
      .toSorted(byDeclaration)
      .flatMap((property) => {
        const { name } = property;
        const whole = this.checker.getTypeOfSymbol(property);
        const present = this.checker.getNonNullableType(whole);
        // Callbacks and signals cannot cross the bridge.
        if (present.getCallSignatures().length > 0 || present.symbol?.name === 'AbortSignal') return [];
        if (BRIEF_ONLY.test(name) || BRIEF_ONLY.test(`${owner.name}.${name}`)) return [];
        const source = owner.style.types?.[name];
        return {
          name,
          doc: ts
            .displayPartsToString(property.getDocumentationComment(this.checker))
            .replaceAll('\n', ' ')
            .replace(/ A brief .*/, ''),
          type: source ? { kind: 'given', source } : this.refTo(present, name, owner),
          optional: !!(property.flags & ts.SymbolFlags.Optional),
          nullable: partsOf(whole).some(({ flags }) => flags & ts.TypeFlags.Null),
        };
      });
  }

  private refTo(type: ts.Type, field: string, owner: Definition): Ref {
    const parts = partsOf(type);
    const allAre = (flag: ts.TypeFlags): boolean => parts.every(({ flags }) => flags & flag);
    if (allAre(ts.TypeFlags.BooleanLike)) return { kind: 'boolean' };
    if (allAre(ts.TypeFlags.NumberLike)) return { kind: 'number' };
    if (allAre(ts.TypeFlags.StringLiteral)) {
      const values = literalsOf(parts);
      const name = this.names.get(values.join());
      return name ? { kind: 'enum', name } : { kind: 'string', values };
    }
    if (allAre(ts.TypeFlags.StringLike)) return { kind: /^at$|At$/.test(field) ? 'time' : 'string' };
    if (type.symbol?.name === 'CrabrixError') return { kind: 'error' };
    const [item, entry] = [type.getNumberIndexType(), type.getStringIndexType()];
    if (item) return { kind: 'list', of: this.refTo(item, field.replace(/s$/, ''), owner) };
    if (entry) return { kind: 'map', of: this.refTo(entry, field.replace(/s$/, ''), owner) };
    if (!allAre(ts.TypeFlags.Object | ts.TypeFlags.Intersection) || (type.isUnion() && !type.getProperty('kind'))) {
      throw new Error(`Go and Rust have no type for ${owner.name}.${field}. Give it one in scripts/bindings.`);
    }
    return { kind: 'struct', name: this.names.get(type) ?? this.discover(type, field, owner) };
  }

  /** Defines an object that no shape names, unless one with the same fields has been. */
  private discover(type: ts.Type, field: string, owner: Definition): string {
    for (const [known, name] of this.names) {
      const isSame = typeof known !== 'string' && this.checker.typeToString(known) === this.checker.typeToString(type);
      if (isSame && !this.checker.typeToString(type).includes('...')) return name;
    }
    const own = type.aliasSymbol?.name ?? type.symbol?.name;
    const name = own && !/^(__|Pick$|Omit$)/.test(own) ? own : owner.name + pascal(field);
    this.names.set(type, name);
    this.define(type, { doc: `what a [${owner.name}] holds as \`${field}\`.` }, { name, group: 'results', style: {} });
    return name;
  }
}
