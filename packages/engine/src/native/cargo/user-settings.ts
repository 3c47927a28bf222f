import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { isTable, type Table } from '@crabrix/project/cargo';
import { parseToml } from '../../cargo/config.ts';

const PASSED =
  /^((https?|all|no)_proxy|CARGO_HTTP_(PROXY|TIMEOUT|LOW_SPEED_LIMIT|MULTIPLEXING|CHECK_REVOKE)|CARGO_NET_(RETRY|OFFLINE))$/i;
const CERTIFICATES = [
  'CARGO_HTTP_CAINFO',
  'CARGO_HTTP_PROXY_CAINFO',
  'SSL_CERT_FILE',
  'SSL_CERT_DIR',
  'CURL_CA_BUNDLE',
];
const MAX_REPLACEMENTS = 16;

/** What fetching takes from this user's own Cargo: the way to the registry, and never a token. */
export interface UserSettings {
  /** The index that stands in for crates.io. */
  mirror?: string;
  env: Record<string, string>;
  /** Variables that name a file or folder of certificates on the host. */
  certificates: Record<string, string>;
}

function at(table: unknown, ...keys: string[]): unknown {
  return keys.reduce((value, key) => (isTable(value) ? value[key] : undefined), table);
}

function readSettings(home: string): Table {
  for (const name of ['config', 'config.toml']) {
    try {
      return parseToml(readFileSync(join(home, name), 'utf8')) ?? {};
    } catch {
      // Most users have neither.
    }
  }
  return {};
}

export function withoutPasswords(text: string): string {
  return text.replace(/(?<=:\/\/)[^\s/]*@/g, '');
}

export function userSettings(): UserSettings {
  const home = resolve(process.env.CARGO_HOME || join(homedir(), '.cargo'));
  const settings = readSettings(home);
  const variables: Record<string, string> = {};
  for (const table of ['http', 'net']) {
    for (const [key, value] of Object.entries(at(settings, table) ?? {})) {
      // A path in the file starts from the folder that holds Cargo's home.
      const text = key.endsWith('cainfo') ? resolve(home, '..', String(value)) : String(value);
      variables[`CARGO_${table}_${key}`.toUpperCase().replaceAll('-', '_')] = text;
    }
  }
  const all = Object.entries({ ...variables, ...process.env }).filter((entry): entry is [string, string] => !!entry[1]);
  return {
    mirror: mirrorOf(settings),
    env: Object.fromEntries(all.filter(([name]) => PASSED.test(name))),
    certificates: Object.fromEntries(all.filter(([name]) => CERTIFICATES.includes(name))),
  };
}

function mirrorOf(settings: Table): string | undefined {
  let name = 'crates-io';
  for (let left = MAX_REPLACEMENTS; left > 0; left--)
    name = String(at(settings, 'source', name, 'replace-with') ?? name);
  if (name === 'crates-io') return undefined;
  const variable = process.env[`CARGO_REGISTRIES_${name.toUpperCase().replaceAll('-', '_')}_INDEX`];
  const index = at(settings, 'source', name, 'registry') ?? variable ?? at(settings, 'registries', name, 'index');
  return withoutPasswords(String(index ?? `the source ${name}`));
}
