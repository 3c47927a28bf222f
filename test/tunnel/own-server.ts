import { execFileSync, spawn } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { end, fromDoc, listening, nginxSite, selfSigned, startNginx } from '../hosting/servers.ts';
import { writeTree } from '../support/commands.ts';
import { freePort, scratchFolder } from '../support/processes.ts';

/** An sshd on loopback that lets this user's new key forward ports and nothing else. Gives the client's config file. */
async function startSshd(program: string) {
  const [folder, port] = [scratchFolder(), await freePort()];
  const path = (name: string) => join(folder, name);
  for (const key of ['host', 'user']) execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', path(key)]);
  writeTree(folder, {
    sshd_config: [
      `ListenAddress 127.0.0.1:${port}`,
      `HostKey ${path('host')}`,
      `AuthorizedKeysFile ${path('user.pub')}`,
      'AuthenticationMethods publickey\nStrictModes no\nPidFile none\nMaxSessions 0\nAllowTcpForwarding remote\n',
    ].join('\n'),
    known_hosts: `[127.0.0.1]:${port} ${readFileSync(path('host.pub'))}`,
    ssh_config: `HostName 127.0.0.1\nPort ${port}\nIdentityFile ${path('user')}\nIdentityAgent none\nUserKnownHostsFile ${path('known_hosts')}\n`,
  });
  // Run as root, it wants the empty folder that its service would have made.
  if (process.geteuid?.() === 0) mkdirSync('/run/sshd', { recursive: true });
  const child = spawn(program, ['-D', '-f', path('sshd_config'), '-E', path('log')], { stdio: 'ignore' });
  onTestFinished(() => end(child));
  await listening(port);
  return path('ssh_config');
}

/** The server and the tunnel's command of docs/hosting.md, with two addresses between which `choose` switches. */
export async function ownServer(sshd: string, nginx: string) {
  const [folder, config, { certFile, keyFile }] = [scratchFolder(), await startSshd(sshd), selfSigned()];
  const sites: { port: number; relayPort: number }[] = [];
  while (sites.length < 2) {
    const site = { port: await freePort(), relayPort: await freePort() };
    await startNginx(nginx, site.port, nginxSite({ ...site, certFile, keyFile }));
    sites.push(site);
  }
  /** With no site, the command fails. */
  const choose = (index?: 0 | 1) => {
    const site = index === undefined ? undefined : sites[index];
    writeFileSync(join(folder, 'site'), site ? `web=${site.port} back=${site.relayPort}` : 'exit 1');
  };
  choose(0);
  const documented = fromDoc('SSH to your own server', 'sh', {
    'https://example.com': 'https://127.0.0.1:$web',
    'ssh -N': `exec ssh -F ${config} -N`,
    ':2722:': ':$back:',
    ' example.com': ' 127.0.0.1',
  });
  return { command: `. ${join(folder, 'site')}; ${/--tunnel '(.*)'/.exec(documented)![1]}`, certFile, choose };
}
