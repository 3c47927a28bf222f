import { isIP } from 'node:net';
import { CrabrixError } from '@crabrix/protocol';
import { proxyFor, type Step } from '@crabrix/sdk/dial';
import { greetingOf } from '@crabrix/sdk/greeting';
import { type Check, failedCheck } from './check.ts';

const PROXY_VARIABLES = /^(npm_config_)?(https?|all|no)_proxy$/i;

/** The usual next step of these errors is to run the doctor, which is no help here. */
const ACTIONS: Partial<Record<Step, string>> = {
  dns: "Check the spelling of the relay's address. If this network has a proxy, set HTTPS_PROXY.",
  refused: 'Check the port, and that the relay is running.',
  timeout: 'A firewall may be dropping the connection. If this network has a proxy, set HTTPS_PROXY.',
  network: 'Check the network. If it has a proxy, set HTTPS_PROXY.',
  'not-a-relay': 'Check the address and its path, and that a proxy in front of the relay passes WebSocket upgrades.',
};

/** Cut at the last @ rather than parsed: a password with a slash in it makes a URL parser take part of it for the host. */
function withoutCredentials(value: string): string {
  return value.replace(/^([a-z0-9]+:\/\/)?.*@/is, '$1…@');
}

export function proxyVariables(): string {
  const set = Object.entries(process.env).filter(([name, value]) => value && PROXY_VARIABLES.test(name));
  return set.map(([name, value = '']) => `${name}=${withoutCredentials(value)}`).join(' ') || 'no variable is set';
}

/** Makes one connection exactly as a client does, and reports how far it got. */
export async function checkRoute(relay: string): Promise<Check[]> {
  const { hostname, protocol } = new URL(relay);
  const proxied = !!proxyFor(relay);
  const outcome = await greetingOf(relay).catch(CrabrixError.from);
  const error = outcome instanceof CrabrixError ? outcome : undefined;
  const step = error?.details?.step as Step | undefined;
  const passed = (error?.details?.passed ?? ['dns', 'tls']) as string[];
  const stage = (name: Check['name'], success: string, needless: string | false): Check => {
    if (needless) return { name, state: 'skipped', detail: needless };
    return passed.includes(name)
      ? { name, state: 'ok', detail: success }
      : { name, state: 'skipped', detail: 'not reached' };
  };

  const isAddress = isIP(hostname.replace(/^\[|\]$/g, '')) !== 0;
  const checks: Check[] = [
    { name: 'proxy', state: 'ok', detail: `${proxied ? 'used' : 'not used'} for this relay; ${proxyVariables()}` },
    stage(
      'dns',
      `${hostname} resolves`,
      proxied ? 'the proxy looks names up' : isAddress && `${hostname} is an address`,
    ),
    stage('tls', `the certificate is valid for ${hostname}`, protocol === 'http:' && 'plain http on this machine'),
    { name: 'relay', state: 'ok', detail: `${relay} took a WebSocket and greeted` },
  ];
  if (protocol === 'https:' && process.env.NODE_TLS_REJECT_UNAUTHORIZED === '0') {
    const action = 'Unset it. To trust a private authority, set NODE_EXTRA_CA_CERTS.';
    checks[2] = {
      name: 'tls',
      state: 'warning',
      detail: 'NODE_TLS_REJECT_UNAUTHORIZED=0 accepts any certificate',
      action,
    };
  }
  if (!error) return checks;

  const culprit = step === 'proxy' || step === 'dns' || step === 'tls' ? step : 'relay';
  const failure = { ...failedCheck(culprit, error), action: ACTIONS[step ?? 'tls'] ?? error.action };
  if (culprit === 'proxy') failure.detail += ` ${proxyVariables()}`;
  return checks.map((check) => {
    if (check.name === culprit) return failure;
    return check.name === 'relay' ? { name: 'relay', state: 'skipped', detail: `${relay} was not reached` } : check;
  });
}
