import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { devNull, tmpdir } from 'node:os';
import { setTimeout as pause } from 'node:timers/promises';
import { CrabrixError, type ErrorData } from '@crabrix/protocol';
import { TunnelOutput } from './output.ts';
import { type ProbeTarget, probe } from './probe.ts';
import { killGroup } from './process-group.ts';

const DEFAULT_START_SECONDS = 40;
const SEARCH_MS = 100;
const MAX_RETRY_MS = 2000;
const EARLY_MS = 5000;
const WATCH_MS = 30_000;
const RECHECK_MS = 5000;
/** A tunnel that reconnects by itself keeps its address, so a short outage is waited out. */
const GIVE_UP_MS = 120_000;
const EXIT_MS = 1000;

export interface KeeperTask {
  /** Absent for cloudflared. */
  command?: string;
  port: number;
  target: ProbeTarget;
}

/** Sent after each probe of an address that has answered, and before the keeper gives up. */
export interface KeeperReport {
  address?: string;
  pid?: number;
  error?: ErrorData;
}

function startProgram({ command, port }: KeeperTask): ChildProcessWithoutNullStreams {
  if (command) return spawn(command.replaceAll('{port}', `${port}`), { shell: true, windowsHide: true });
  // Without --config, ingress rules in the user's own file would take the place of --url, and be exposed.
  const args = ['tunnel', '--config', devNull, '--no-autoupdate', '--url', `http://127.0.0.1:${port}`];
  // Windows looks for a program in the current folder first, which others may be editing.
  return spawn('cloudflared', args, { cwd: tmpdir(), windowsHide: true });
}

function startFailure(cause: NodeJS.ErrnoException, { command }: KeeperTask): CrabrixError {
  const isMissing = !command && cause.code === 'ENOENT';
  const message = isMissing ? 'A public link needs cloudflared, which is not on the PATH.' : cause.message;
  return new CrabrixError('RELAY_UNAVAILABLE', message, {
    retryable: false,
    action:
      'Install it with `brew install cloudflared`, or from https://github.com/cloudflare/cloudflared/releases. ' +
      'It needs no account. Or name another tunnel with --tunnel; docs/hosting.md shows SSH, Tailscale and ngrok.',
  });
}

/**
 * One run of a tunnel's program, in a process between it and the relay. That process has the environment of whoever
 * asked for the tunnel, and ends the program when the relay goes, even by SIGKILL.
 */
export class Keeper {
  private readonly program: ChildProcessWithoutNullStreams;
  private readonly output = new TunnelOutput();
  private readonly closed: Promise<unknown>;
  private address: string | undefined;
  private answeredAt = 0;
  private nextCheck: NodeJS.Timeout | undefined;
  private isStopping = false;

  constructor(
    private readonly task: KeeperTask,
    private readonly report: (report: KeeperReport) => void,
  ) {
    this.program = startProgram(task);
    this.closed = new Promise((resolve) => this.program.once('close', resolve));
    for (const name of ['stdout', 'stderr'] as const) {
      this.program[name].setEncoding('utf8').on('data', (text) => this.output.add(name, text));
    }
    this.program.once('error', (error) => this.stop(startFailure(error, task)));
    this.program.once('exit', async (status, signal) => {
      // Its last output may still be in the pipe, which a child of its own may hold open.
      await Promise.race([this.closed, pause(200)]);
      this.stop(this.failure(`The tunnel ended with ${signal ?? `status ${status}`}.`));
    });
    this.search();
  }

  /** Probes the address now, and again from time to time. */
  async check(): Promise<void> {
    const { address } = this;
    if (!address) return;
    const fault = await probe(address, this.task.target);
    if (!fault) return this.answered(address);
    const error = this.failure(`The tunnel has stopped answering. ${fault.message}`);
    if (performance.now() - this.answeredAt > GIVE_UP_MS) return this.stop(error);
    this.tell(error);
    this.checkAfter(RECHECK_MS);
  }

  /** Ends the program, all that it has started, and this process. */
  async stop(error?: CrabrixError): Promise<void> {
    if (this.isStopping) return;
    if (error) this.tell(error);
    this.isStopping = true;
    // Gives the last report time to be sent.
    await pause(20);
    killGroup(process.pid, 'SIGTERM');
    await Promise.race([this.closed, pause(EXIT_MS)]);
    killGroup(process.pid, 'SIGKILL');
  }

  /** Tries each address that is printed until one answers. Later ones are ignored: visitors can write to a log. */
  private search(): void {
    const seconds = Number(process.env.CRABRIX_TUNNEL_SECONDS) || DEFAULT_START_SECONDS;
    const startedAt = performance.now();
    const faults = new Map<string, string>();
    const attempt = async (address: string): Promise<void> => {
      faults.set(address, `${address} does not answer.`);
      for (let wait = SEARCH_MS; !this.address; wait = Math.min(2 * wait, MAX_RETRY_MS)) {
        const fault = await probe(address, this.task.target);
        if (!fault) return void (this.address ?? this.answered(address));
        faults.set(address, fault.message);
        await pause(wait);
      }
    };
    const rounds = setInterval(() => {
      const waited = performance.now() - startedAt;
      if (this.address) return clearInterval(rounds);
      if (waited > seconds * 1000) {
        const why = faults.size > 0 ? 'did not lead to this relay' : 'printed no https address';
        void this.stop(this.failure([`The tunnel ${why} within ${seconds} s.`, ...faults.values()].join(' ')));
      } else if (!this.output.isEarly || waited > EARLY_MS) {
        for (const address of this.output.addresses) if (!faults.has(address)) void attempt(address);
      }
    }, SEARCH_MS);
  }

  private answered(address: string): void {
    this.address = address;
    this.answeredAt = performance.now();
    this.tell();
    this.checkAfter(WATCH_MS);
  }

  private checkAfter(ms: number): void {
    clearTimeout(this.nextCheck);
    this.nextCheck = setTimeout(() => this.check(), ms);
  }

  private tell(error?: CrabrixError): void {
    if (!this.isStopping) this.report({ address: this.address, pid: this.program.pid, error: error?.toJSON() });
  }

  private failure(what: string): CrabrixError {
    const { command } = this.task;
    const { lastWords } = this.output;
    const action = command
      ? `${command.includes('{port}') ? 'Try the command by itself' : 'Put {port} in the command'}. It must stay in ` +
        'the foreground, ask nothing, print its https address on a line, and pass WebSockets on to 127.0.0.1:{port}.'
      : 'Check the network and try again, or name another tunnel with --tunnel; docs/hosting.md shows some.';
    const words = lastWords ? `Its last words: ${lastWords}` : 'It printed nothing.';
    return new CrabrixError('RELAY_UNAVAILABLE', `${what} ${words}`, { action, details: { step: 'tunnel' } });
  }
}
