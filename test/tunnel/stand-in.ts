import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { selfSigned } from '../hosting/servers.ts';
import { ROOT, scratchFolder } from '../support/processes.ts';

export function isRunning(pid: number) {
  try {
    // A zombie has ended, whether or not anything reaps it.
    return process.kill(pid, 0) && !(existsSync('/proc') && /\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8')));
  } catch {
    return false;
  }
}

/** With `env`, the `cloudflared` on the PATH is the stand-in, and its certificate is trusted. */
export function cloudflaredStandIn(folder = scratchFolder()) {
  const { cert: ca, certFile } = selfSigned(undefined, folder);
  const script = `#!/bin/sh\nexec '${process.execPath}' '${join(ROOT, 'test/tunnel/cloudflared.mjs')}' "$@"\n`;
  writeFileSync(join(folder, 'cloudflared'), script, { mode: 0o755 });
  const read = (name: string) => (existsSync(join(folder, name)) ? readFileSync(join(folder, name), 'utf8') : '');
  const pids = () => read('starts').split('\n').filter(Boolean).map(Number);
  return {
    ca,
    folder,
    env: { PATH: [folder, process.env.PATH].join(delimiter), STAND_IN: folder, NODE_EXTRA_CA_CERTS: certFile },
    /** One for each time that it was started. */
    pids,
    kill: () => process.kill(pids().at(-1)!, 'SIGKILL'),
    wasAskedEarly: () => read('early') !== '',
    set(fault: 'offline' | 'no-websockets', on = true) {
      if (on) writeFileSync(join(folder, fault), '');
      else rmSync(join(folder, fault));
    },
  };
}
