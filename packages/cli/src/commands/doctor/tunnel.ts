import { order } from '@crabrix/sdk/control';
import { localPort } from '@crabrix/sdk/local-relay';
import which from 'which';
import { describeTunnel } from '../../tunnel/report.ts';
import type { Check } from './check.ts';

/** The local relay's tunnels, or else what `--public` would use. It opens none. */
export async function checkTunnels(): Promise<Check[]> {
  const { tunnels = [] } = (await order(localPort(), 'status')) ?? {};
  if (tunnels.length > 0) {
    return tunnels.map((tunnel) => ({
      name: 'tunnel',
      state: tunnel.up ? 'ok' : tunnel.error ? 'failed' : 'warning',
      detail: describeTunnel(tunnel),
      action: tunnel.error?.action,
    }));
  }
  const program = process.env.CRABRIX_TUNNEL ? 'CRABRIX_TUNNEL' : await which('cloudflared', { nothrow: true });
  const detail = `none is open; --public ${program ? `would use ${program}` : 'needs cloudflared, or --tunnel'}`;
  return [{ name: 'tunnel', state: 'skipped', detail }];
}
