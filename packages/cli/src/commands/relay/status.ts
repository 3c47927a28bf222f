import { CrabrixError } from '@crabrix/protocol';
import { order } from '@crabrix/sdk/control';
import { localPort, probeLocalRelay } from '@crabrix/sdk/local-relay';
import { counted, printableLine, printJson } from '../../terminal/output.ts';
import { describeTunnel } from '../../tunnel/report.ts';

/** What service managers give for a service that is not running. */
const EXIT_NOT_RUNNING = 3;

const NOT_OURS = 'was not started by `crabrix` for this user and this CRABRIX_HOME';

function absence(found: 'nothing' | 'stranger', port: number): string {
  return `No relay runs on port ${port}.${found === 'stranger' ? ' Another program has that port.' : ''}`;
}

export async function status(port = localPort(), asJson = false): Promise<void> {
  const report = (text: string, fields: object): void => (asJson ? printJson({ port, ...fields }) : console.log(text));
  const state = await order(port, 'status');
  if (state) {
    const holds = state.rooms === undefined ? 'its store is away' : counted(state.rooms, 'room');
    const text = `Crabrix ${state.version} is running at ${state.url} as process ${state.pid}: ${holds}.`;
    const tunnels = (state.tunnels ?? []).flatMap((tunnel) => [
      `Tunnel: ${describeTunnel(tunnel)}`,
      ...(tunnel.error ? [`Next: ${tunnel.error.action}`] : []),
    ]);
    return report([text, ...tunnels].map(printableLine).join('\n'), { running: true, stoppable: true, ...state });
  }
  const found = await probeLocalRelay(port);
  if (typeof found === 'object') {
    return report(`A relay is running on port ${port}, but it ${NOT_OURS}.`, { running: true, stoppable: false });
  }
  report(absence(found, port), { running: false });
  process.exitCode = EXIT_NOT_RUNNING;
}

export async function stop(port = localPort()): Promise<void> {
  const state = await order(port, 'stop');
  if (state) return console.log(`Stopped the relay at ${state.url}.`);
  const found = await probeLocalRelay(port);
  if (found === 'nothing') return console.log(absence(found, port));
  const message = found === 'stranger' ? absence(found, port) : `The relay on port ${port} ${NOT_OURS}.`;
  throw new CrabrixError('ACCESS_DENIED', `${message} Nothing was stopped.`, {
    action: 'Stop it where it was started, or set CRABRIX_PORT to a free port.',
  });
}
