import { dirname, join } from 'node:path';
import { CrabrixError } from '@crabrix/protocol';

export interface NpmSettings {
  registry: URL;
  authorization(url: URL): Record<string, string>;
  proxies: { httpProxy?: string; httpsProxy?: string; noProxy?: string };
  tls: { ca?: string | string[]; rejectUnauthorized: boolean };
}

/** Where Node's installers put npm, whose own `npmrc` is read if it is there. */
const NPM_PATH = join(dirname(process.execPath), process.platform === 'win32' ? '' : '../lib', 'node_modules/npm');

/** How npm would reach the packages of a scope, read by npm's own library. */
export async function readNpmSettings(scope: string): Promise<NpmSettings> {
  const { default: Config } = await import('@npmcli/config');
  const { default: definitions } = await import('@npmcli/config/lib/definitions/index.js');
  // Loading writes to the environment that it is given.
  const config = new Config({ ...definitions, npmPath: NPM_PATH, argv: [], env: { ...process.env }, warn: false });
  await config.load();
  const { flat } = config;
  const address = flat[`${scope}:registry`] || flat.registry || '';
  if (!URL.canParse(address) || /\$\{/.test(address)) {
    const variable = /\$\{(\w+)/.exec(address)?.[1];
    const fault = variable ? `names ${variable}, which is not set` : 'is not a URL';
    throw new CrabrixError('RUNTIME_UNAVAILABLE', `The registry in npm's configuration ${fault}.`, {
      action: 'Correct it, then try again. The Rust toolchain is fetched from that registry.',
    });
  }
  return {
    registry: new URL(address.replace(/\/?$/, '/')),
    authorization(url): Record<string, string> {
      const authorization = credentials(url, flat);
      return authorization ? { authorization } : {};
    },
    proxies: {
      httpProxy: flat.proxy || undefined,
      httpsProxy: flat.httpsProxy || flat.proxy || undefined,
      noProxy: flat.noProxy || undefined,
    },
    tls: { ca: flat.ca ?? undefined, rejectUnauthorized: flat.strictSSL !== false },
  };
}

/** Those in the address itself, or else those set for the longest start of its path. */
function credentials(url: URL, settings: Record<string, string | undefined>): string | undefined {
  const basic = (pair: string) => `Basic ${Buffer.from(pair).toString('base64')}`;
  if (url.username) return basic(decodeURIComponent(`${url.username}:${url.password}`));
  for (let prefix = `//${url.host}${url.pathname}`; prefix !== '//'; prefix = prefix.replace(/([^/]+|\/)$/, '')) {
    const [token, pair, username, password] = ['_authToken', '_auth', 'username', '_password'].map(
      (key) => settings[`${prefix}:${key}`],
    );
    if (token) return `Bearer ${token}`;
    if (pair) return `Basic ${pair}`;
    if (username && password) return basic(`${username}:${Buffer.from(password, 'base64')}`);
  }
  return undefined;
}
