import { parse, TomlError } from 'smol-toml';
import type { CargoEdition, ManifestProblem, Table } from './model.ts';
import { resolvePath } from './paths.ts';

const EDITIONS: CargoEdition[] = ['2015', '2018', '2021', '2024'];

export function isTable(value: unknown): value is Table {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** One Cargo.toml. Its readers note what is wrong and carry on, since a manifest in a room is often half typed. */
export class Manifest {
  readonly folder: string;
  readonly root: Table = {};
  /** False when it is not TOML at all. */
  readonly parsed: boolean = false;
  private lines?: Map<string | undefined, number>;

  constructor(
    readonly path: string,
    private readonly text: string,
    private readonly problems: ManifestProblem[],
  ) {
    this.folder = resolvePath(path, '..');
    try {
      this.root = parse(text.replace(/^\uFEFF/, ''), { integersAsBigInt: 'asNeeded' });
      this.parsed = true;
    } catch (error) {
      if (!(error instanceof TomlError)) throw error;
      problems.push({ path, line: error.line, message: error.message.replace(/\n.*/s, '') });
    }
  }

  /** The parser keeps no places, so the line is the first that begins with the name that the message quotes. */
  refuse(message: string): undefined {
    this.lines ??= new Map(
      this.text
        .split('\n')
        .map((each, index) => [/[\w-]*/.exec(each.trim())?.[0], index + 1] as const)
        .reverse(),
    );
    const line = this.lines.get(/`([\w-]+)`/.exec(message)?.[1]);
    this.problems.push({ path: this.path, ...(line && { line }), message });
  }

  string(table: Table, key: string): string | undefined {
    return this.read(table, key, 'a string', (value) => typeof value === 'string');
  }

  boolean(table: Table, key: string): boolean | undefined {
    return this.read(table, key, 'true or false', (value) => typeof value === 'boolean');
  }

  table(table: Table, key: string): Table | undefined {
    return this.read(table, key, 'a table', isTable);
  }

  strings(table: Table, key: string): string[] | undefined {
    const fits = (value: unknown): boolean => Array.isArray(value) && value.every((item) => typeof item === 'string');
    return this.read(table, key, 'a list of strings', fits);
  }

  tables(table: Table, key: string): Table[] | undefined {
    return this.read(table, key, `written as [[${key}]]`, (value) => Array.isArray(value) && value.every(isTable));
  }

  edition(table: Table): CargoEdition | undefined {
    const choices = `one of "${EDITIONS.join('", "')}"`;
    return this.read(table, 'edition', choices, (value) => EDITIONS.some((edition) => edition === value));
  }

  private read<T>(table: Table, key: string, expected: string, fits: (value: unknown) => boolean): T | undefined {
    const value = Object.hasOwn(table, key) ? table[key] : undefined;
    if (value === undefined || fits(value)) return value as T | undefined;
    return this.refuse(`\`${key}\` must be ${expected}`);
  }

  /** The spelling of `key` that `table` uses. Before edition 2024, some keys may have `_` for `-`. */
  spelling(table: Table, key: string, edition: CargoEdition): string {
    const old = key.replaceAll('-', '_');
    if (!(old in table)) return key;
    if (edition === '2024') this.refuse(`\`${old}\` is written \`${key}\` in edition 2024`);
    return key in table ? key : old;
  }
}
