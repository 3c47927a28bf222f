import { isTable, type Table } from '@crabrix/project/cargo';
import { parse } from 'smol-toml';
import { isFor, type Platform } from './platform.ts';

/** Cargo prefers the older name. */
export const CONFIG_PATHS = ['.cargo/config', '.cargo/config.toml'];

/** Settings that change neither what is built nor how it runs. */
const HARMLESS =
  /^(alias|term|net|http|doc|cache|install|cargo-new|registry|registries|credential-alias|future-incompat-report|build\.(jobs|target-dir|build-dir|incremental|pipelining|dep-info-basedir))$/;

export interface Variable {
  value: string;
  /** Whether it replaces one that is set already. */
  force: boolean;
  /** Whether `value` is a path from the project's folder. */
  relative: boolean;
}

/** What jobs follow of a project's `.cargo/config.toml`. The rest could name programs to run, and is never used. */
export interface CargoConfig {
  env: Record<string, Variable>;
  /** The values of `--cfg`, for rustc and for rustdoc. */
  cfgs: string[];
  docCfgs: string[];
  /** For `Driver.omit`, when a setting that changes the build was left out. */
  omitted?: string;
}

const tableOf = (value: unknown): Table => (isTable(value) ? value : {});

export function parseToml(text: string): Table | undefined {
  try {
    return parse(text, { integersAsBigInt: 'asNeeded' });
  } catch {
    return undefined;
  }
}

export function readConfig(texts: Record<string, string>, platform: Platform): CargoConfig {
  const path = CONFIG_PATHS.find((each) => Object.hasOwn(texts, each));
  const settings = parseToml(path ? (texts[path] ?? '') : '');
  if (!settings) return { env: {}, cfgs: [], docCfgs: [], omitted: `${path} is not valid TOML, so it was left out.` };
  const { env, build, target, ...others } = settings;
  const targets = Object.entries(tableOf(target)).filter(([key]) => isFor(key, platform));
  const left = Object.keys(others);
  for (const [name, table] of [['build', build], ...targets.map(([key, value]) => [`target.${key}`, value])]) {
    for (const key of Object.keys(tableOf(table))) if (!/^rust(doc)?flags$/.test(key)) left.push(`${name}.${key}`);
  }
  const cfgsIn = (key: string): string[] => {
    // Any flags for the platform take the place of those under `build`.
    const own = targets.flatMap(([, table]) => flagsOf(tableOf(table)[key]));
    const { cfgs, rest } = splitFlags(own.length > 0 ? own : flagsOf(tableOf(build)[key]));
    if (rest.length > 0) left.push(`${key} ${rest.join(' ')}`);
    return cfgs;
  };
  const config = { env: variablesOf(tableOf(env)), cfgs: cfgsIn('rustflags'), docCfgs: cfgsIn('rustdocflags') };
  const omitted = left.filter((name) => !HARMLESS.test(name)).join(', ');
  if (!omitted) return config;
  const rule = 'Only its env table and --cfg flags apply in a room, so run Cargo in a checkout for the last word.';
  return { ...config, omitted: `These settings of ${path} were left out: ${omitted}. ${rule}` };
}

function flagsOf(value: unknown): string[] {
  return Array.isArray(value) ? value.map(String) : (String(value ?? '').match(/\S+/g) ?? []);
}

function splitFlags(flags: string[]): { cfgs: string[]; rest: string[] } {
  const [cfgs, rest]: [string[], string[]] = [[], []];
  for (let at = 0; at < flags.length; at++) {
    const flag = flags[at] as string;
    if (flag === '--cfg' && at + 1 < flags.length) cfgs.push(flags[++at] as string);
    else if (flag.startsWith('--cfg=')) cfgs.push(flag.slice('--cfg='.length));
    else rest.push(flag);
  }
  return { cfgs, rest };
}

function variablesOf(env: Table): Record<string, Variable> {
  const variables = Object.entries(env).map(([name, given]) => {
    const { value, force, relative } = isTable(given) ? given : ({ value: given } as Table);
    return [name, { value: String(value), force: force === true, relative: relative === true }];
  });
  return Object.fromEntries(variables);
}
