import { parse } from 'smol-toml';
import { foldPath } from '../paths/path.ts';

/** Settings that choose no program and pass no flag to one. */
const INERT = [
  /^build\.(jobs|incremental|target)$/,
  /^(term|resolver|future-incompat-report|cargo-new)\./,
  /^net\.(retry|offline)$/,
  /^profile\..*\.(opt-level|debug|debug-assertions|overflow-checks|lto|panic|incremental|codegen-units|strip|inherits)$/,
  /^toolchain\.(components|targets|profile)$/,
];

export function isCargoConfig(path: string): boolean {
  return /(^|\/)\.cargo\/config(\.toml)?$/.test(foldPath(path));
}

export function isToolchainFile(path: string): boolean {
  return /(^|\/)rust-toolchain(\.toml)?$/.test(foldPath(path));
}

/** Every value by its dotted key, or undefined when the text is not TOML. */
function settingsOf(text: string): [key: string, value: unknown][] | undefined {
  const flatten = (key: string, value: unknown): [string, unknown][] =>
    typeof value === 'object' && value !== null && !Array.isArray(value)
      ? Object.entries(value).flatMap(([name, inner]) => flatten(key ? `${key}.${name}` : name, inner))
      : [[key, value]];
  try {
    return flatten('', parse(text));
  } catch {
    return undefined;
  }
}

export function holdsRegistryToken(config: string): boolean {
  const keys = settingsOf(config)?.map(([key]) => key);
  return keys ? keys.some((key) => /^registr(y|ies\..*)\.(token|secret-key)$/.test(key)) : /\btoken\b/.test(config);
}

/** The first setting of a Cargo configuration or toolchain file through which it may run a program. */
export function activeSetting(text: string): string | undefined {
  const isChannel = (value: unknown): boolean => typeof value === 'string' && /^\w[\w.-]*\s*$/.test(value);
  if (isChannel(text)) return undefined;
  const settings = settingsOf(text);
  if (!settings) return 'text that is not TOML';
  const isInert = ([key, value]: [string, unknown]): boolean =>
    key === 'toolchain.channel' ? isChannel(value) : INERT.some((pattern) => pattern.test(key));
  return settings.find((setting) => !isInert(setting))?.[0];
}
