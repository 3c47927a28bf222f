import { createNativeEngine } from '@crabrix/engine/node';
import { findToolchain } from '@crabrix/engine/toolchain';
import { CrabrixError, parseLink, relayUrl, VERSION } from '@crabrix/protocol';
import { localUrl } from '@crabrix/sdk/local-relay';
import { EXIT_FAILED } from '../../terminal/failure.ts';
import { readLink } from '../../terminal/input.ts';
import { printableLine, printJson } from '../../terminal/output.ts';
import type { EndpointOptions } from '../agent/options.ts';
import { runningLocalRelay } from '../relay/greeting.ts';
import { checkAnalyzer } from './analyzer.ts';
import { type Check, failedCheck } from './check.ts';
import { checkRoute, proxyVariables } from './route.ts';
import { checkTunnels } from './tunnel.ts';

export interface DoctorOptions extends EndpointOptions {
  relay?: string;
  link?: string;
  json?: boolean;
}

async function chooseRelay({ link, relay }: DoctorOptions): Promise<string | undefined> {
  if (link !== undefined) return parseLink((await readLink(link)).link).relay;
  const configured = relay || process.env.CRABRIX_RELAY;
  return configured ? relayUrl(configured) : runningLocalRelay();
}

async function checkRelay(options: DoctorOptions): Promise<Check[]> {
  const alone = (relay: Check): Check[] => [
    { name: 'proxy', state: 'ok', detail: proxyVariables() },
    { name: 'dns', state: 'skipped', detail: 'no name to look up' },
    { name: 'tls', state: 'skipped', detail: 'no connection to make' },
    relay,
  ];
  try {
    const relay = await chooseRelay(options);
    if (relay) return await checkRoute(relay);
    return alone({
      name: 'relay',
      state: 'ok',
      detail: `${localUrl()} is free; the first room starts the local relay`,
    });
  } catch (error) {
    return alone(failedCheck('relay', error));
  }
}

/** The native engine is optional, so its absence is no failure. Making one compiles and runs a trial program. */
async function checkEngines(): Promise<Check> {
  const wasm = findToolchain().cached ? 'wasm is ready' : 'wasm downloads its toolchain at the first run';
  try {
    const engine = await createNativeEngine();
    engine.close();
    return { name: 'engines', state: 'ok', detail: `${wasm}; native is ready (rustc ${engine.version})` };
  } catch (error) {
    const { message, action } = CrabrixError.from(error);
    return { name: 'engines', state: 'warning', detail: `${wasm}. ${message}`, action };
  }
}

export async function diagnose(options: DoctorOptions): Promise<void> {
  const checks: Check[] = [
    { name: 'crabrix', state: 'ok', detail: VERSION },
    { name: 'node', state: 'ok', detail: `${process.versions.node} on ${process.platform} ${process.arch}` },
    ...(
      await Promise.all([
        checkRelay(options),
        checkTunnels().catch((error) => failedCheck('tunnel', error)),
        checkEngines(),
        checkAnalyzer(),
        options.model || options.baseUrl
          ? import('./model.ts')
              .then(({ checkModel }) => checkModel(options))
              .catch((error) => failedCheck('model', error))
          : [],
      ])
    ).flat(),
  ];
  const ok = checks.every(({ state }) => state !== 'failed');
  if (!ok) process.exitCode = EXIT_FAILED;
  if (options.json) return printJson({ ok, version: VERSION, node: process.versions.node, checks });
  for (const { name, state, detail, code, action } of checks) {
    console.log(printableLine(`${name.padEnd(9)}${state.padEnd(9)}${code ? `${code}: ` : ''}${detail}`));
    if (action) console.log(printableLine(`${' '.repeat(18)}Next: ${action}`));
  }
}
