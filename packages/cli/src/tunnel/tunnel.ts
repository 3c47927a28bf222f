import { type ChildProcess, spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename } from 'node:path';
import { fileURLToPath } from 'node:url';
import { CrabrixError, type ErrorData } from '@crabrix/protocol';
import { PROBE_PATH, type TunnelEntrance } from '@crabrix/relay';
import { Emitter } from '@crabrix/room/emitter';
import type { TunnelLaunch, TunnelState } from '@crabrix/sdk/control';
import type { KeeperReport, KeeperTask } from './keeper.ts';
import { killGroup } from './process-group.ts';

const FIRST_BACKOFF_MS = 250;
const MAX_BACKOFF_MS = 30_000;

/** Keeps a tunnel to one entrance open: it starts a keeper, and another whenever that one ends. */
export class Tunnel extends Emitter<{ report: undefined }> {
  /** Every address that it has had, the current one last. */
  addresses: string[] = [];
  private last: KeeperReport = {};
  private keeper: ChildProcess | undefined;
  private exited: Promise<unknown> = Promise.resolve();
  private restart: NodeJS.Timeout | undefined;
  private failures = 0;
  private isClosed = false;
  private readonly listening: Promise<{ port: number }>;

  constructor(
    readonly entrance: TunnelEntrance,
    /** The newest caller's, since an older one's SSH agent may be gone. */
    public launch: TunnelLaunch,
  ) {
    super();
    this.listening = entrance.listen(0);
  }

  get state(): TunnelState {
    const { address, error, pid } = this.last;
    const words = this.launch.command?.trim().split(/\s+/) ?? ['cloudflared'];
    const program = basename(words.find((word) => !word.includes('=')) ?? '');
    return { up: !!address && !error, address: this.addresses.at(-1), error, program, pid: this.keeper && pid };
  }

  /** Resolves once a fresh probe has passed or failed, which `state` then shows. */
  async check(): Promise<void> {
    const { port } = await this.listening;
    if (this.keeper) this.keeper.send('check', () => {});
    else this.start(port);
    return new Promise((resolve) => {
      const stop = this.on('report', () => {
        stop();
        resolve();
      });
    });
  }

  async close(): Promise<void> {
    this.isClosed = true;
    clearTimeout(this.restart);
    await this.listening;
    // First, so that visitors hear why.
    await this.entrance.close();
    if (this.keeper?.connected) this.keeper.disconnect();
    await this.exited;
  }

  private start(port: number): void {
    clearTimeout(this.restart);
    if (this.isClosed) return;
    const { command, cwd, env } = this.launch;
    const keeper = spawn(process.execPath, [fileURLToPath(new URL('./tunnel-keeper.js', import.meta.url))], {
      cwd: existsSync(cwd) ? cwd : tmpdir(),
      env,
      detached: true,
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
      windowsHide: true,
    });
    this.keeper = keeper;
    const startedAt = performance.now();
    let error: ErrorData | undefined;
    keeper.on('message', (report: KeeperReport) => {
      error = report.error;
      this.hear(report);
    });
    this.exited = new Promise((resolve) => keeper.on('error', resolve).once('exit', resolve)).then(() => {
      if (keeper.pid) killGroup(keeper.pid, 'SIGKILL');
      this.keeper = undefined;
      if (performance.now() - startedAt > MAX_BACKOFF_MS) this.failures = 0;
      const backoff = Math.min(MAX_BACKOFF_MS, FIRST_BACKOFF_MS * 2 ** this.failures++);
      if (!this.isClosed) this.restart = setTimeout(() => this.start(port), backoff);
      this.hear({ error: error ?? new CrabrixError('RELAY_UNAVAILABLE', 'The tunnel was stopped.').toJSON() });
    });
    const task: KeeperTask = { command, port, target: { path: PROBE_PATH, id: this.entrance.id } };
    keeper.send(task, () => {});
  }

  private hear(report: KeeperReport): void {
    const { address } = report;
    this.last = report;
    try {
      if (address) {
        this.entrance.moveTo(address);
        this.addresses = [...this.addresses.filter((each) => each !== address), address];
      }
    } catch (error) {
      this.last = { error: CrabrixError.from(error).toJSON() };
    }
    this.emit('report', undefined);
  }
}
