import type { FileView, ProjectView } from '@crabrix/project';
import { Emitter } from '@crabrix/room';
import type { JobRequest } from '@crabrix/runtime';
import {
  type AnalysisStatus,
  type Analyzer,
  BOUNDS,
  clip,
  type Findings,
  type Question,
  type Subject,
  Unanswerable,
} from '@crabrix/runtime/analysis';
import { nativeContext } from '../backend.ts';
import type { BuildFolder } from '../builds/build-folders.ts';
import { Workshop } from '../cargo/workshop.ts';
import type { NativeOptions } from '../context.ts';
import { launch } from '../sandbox/launch.ts';
import { answer } from './answers.ts';
import { findInstallation, type Installation } from './installation.ts';
import { type Layout, layoutOf, type Prepared, prepare } from './preparation.ts';
import { Server, type ServerStatus } from './server.ts';
import { initialization } from './settings.ts';

/** Deaths in a row, with no answer between them, after which it stays down until the manifests change. */
const MAX_DEATHS = 3;
/** Its advice when a build fails, which nobody here can follow. */
const SEE_LOGS = /Please refer to the language server logs[^.]*\./g;

export interface MachineAnalyzer {
  version: string;
  /** Starts nothing until it is given a view. */
  open(room: JobRequest['room']): Promise<Analyzer>;
}

/** Rejects, naming what to install, unless this machine can analyse. There is no way to do so without the sandbox. */
export async function findAnalyzer(options: NativeOptions): Promise<MachineAnalyzer> {
  const context = await nativeContext({ ...options, sandbox: true });
  const installation = await findInstallation(context.machine);
  return {
    version: installation.version,
    async open(room) {
      const folder = await context.folders.acquire(room, 'analyzer');
      return new RustAnalyzer(new Workshop(context, folder.path), folder, installation);
    },
  };
}

interface Running {
  server: Server;
  prepared: Prepared;
  paths: string;
  /** The key of the layout that it started with. Undefined once another has been written to its folder. */
  key: string | undefined;
  status: AnalysisStatus;
}

const rustFilesOf = ({ files }: ProjectView): FileView[] =>
  files.filter(({ path, binary }) => path.endsWith('.rs') && !binary);
const pathsOf = ({ files }: ProjectView): string => files.map(({ path }) => path).join('\n');

/** Keeps one rust-analyzer running on a room's text, in a folder of its own, so that jobs never wait for it. */
class RustAnalyzer extends Emitter<{ status: undefined }> implements Analyzer {
  status: AnalysisStatus = { state: 'indexing' };
  private readonly closing = new AbortController();
  private running: Running | undefined;
  private latest: ProjectView | undefined;
  private key: string | undefined;
  /** Why the room's own manifests are not the ones in use. */
  private complaint: string | undefined;
  private starting: Promise<void> | undefined;
  /** The last change to the folder. One ends before the next begins. */
  private laying: Promise<unknown> = Promise.resolve();
  private deaths = 0;

  constructor(
    private readonly workshop: Workshop,
    private readonly folder: BuildFolder,
    private readonly installation: Installation,
  ) {
    super();
    // So that the folder can follow the room while rust-analyzer and its build scripts are alive.
    workshop.project.writable = false;
  }

  async settle(view: ProjectView): Promise<void> {
    this.latest = view;
    this.restartIfNeeded();
    if (!this.starting) await this.feed(view);
  }

  async answer(question: Question, subject: Subject, signal: AbortSignal): Promise<Findings[Question['kind']]> {
    const server = await this.feed(subject.view);
    if (!server) throw new Unanswerable('rust-analyzer is starting again.');
    const finding = await answer(question, {
      ...subject,
      server,
      signal,
      shelves: [this.installation.library, this.workshop.home],
    });
    this.deaths = 0;
    return finding;
  }

  async close(): Promise<void> {
    this.closing.abort();
    await this.starting;
    await this.stop();
    await this.folder.release();
    this.workshop.context.folders.close();
  }

  private report(state: AnalysisStatus['state'], remark?: string): void {
    const status = { state, remark: remark && clip(remark.replace(/\s+/g, ' ').trim(), BOUNDS.line) };
    if (JSON.stringify(status) === JSON.stringify(this.status)) return;
    this.status = status;
    this.emit('status', undefined);
  }

  private reportOn({ status }: Running): void {
    this.report(status.state, this.complaint ?? status.remark);
  }

  private lay({ files }: Layout, { config, lock }: Prepared): Promise<unknown> {
    this.laying = this.laying.catch(() => {}).then(() => this.workshop.lay(files, config, lock));
    return this.laying;
  }

  private async feed(view: ProjectView): Promise<Server | undefined> {
    const { running } = this;
    if (!running) return undefined;
    const paths = pathsOf(view);
    const layout = paths === running.paths ? undefined : layoutOf(view);
    if (layout && layout.key !== running.key) running.key = undefined;
    if (layout) await this.lay(layout, running.prepared);
    running.paths = paths;
    await running.server.feed(rustFilesOf(view));
    return running.server;
  }

  private restartIfNeeded(): void {
    const view = this.latest;
    if (!view || this.starting || this.closing.signal.aborted) return;
    const layout = layoutOf(view);
    if (!layout) return void (this.running || this.report('failed', 'The room has no Cargo.toml and no entry file.'));
    if (layout.key === this.key) return;
    this.key = layout.key;
    this.complaint = undefined;
    // A change that was taken back needs no second indexing.
    if (this.running?.key === layout.key) return void this.reportOn(this.running);
    this.starting = this.start(view, layout)
      .catch((error) => {
        const remark = error instanceof Unanswerable ? error.message : 'rust-analyzer could not be started.';
        if (!this.running) return this.report('failed', remark);
        // For example, a manifest that someone is still typing.
        this.complaint = `The last good manifests stay in use. ${remark}`;
        this.reportOn(this.running);
      })
      .finally(() => {
        this.starting = undefined;
        this.restartIfNeeded();
      });
  }

  private async start(view: ProjectView, layout: Layout): Promise<void> {
    const { workshop, installation } = this;
    const { signal } = this.closing;
    if (!this.running) this.report('indexing');
    const prepared = await prepare(workshop, installation, layout, signal);
    this.report('indexing');
    await this.stop();
    await this.lay(layout, prepared);
    signal.throwIfAborted();
    const command = workshop.command([installation.program], { mounts: installation.mounts });
    const hashes = new Map(rustFilesOf(view).map(({ path, hash }) => [path, hash]));
    const onStatus = ({ quiescent, health, message }: ServerStatus): void => {
      if (this.running?.server !== server) return;
      const trouble =
        health === 'ok' || typeof message !== 'string'
          ? undefined
          : message.replace(SEE_LOGS, 'Run or Test with Cargo shows why.');
      this.running.status = { state: quiescent ? 'ready' : 'indexing', remark: prepared.remark ?? trouble };
      this.reportOn(this.running);
    };
    const server = new Server(
      launch(workshop.context.machine, command),
      initialization(installation),
      hashes,
      onStatus,
    );
    this.running = { server, prepared, paths: pathsOf(view), key: layout.key, status: { state: 'indexing' } };
    void server.ended.then(() => this.running?.server === server && this.died(server));
  }

  private died({ process: { breach } }: Server): void {
    this.running = undefined;
    if (breach) this.report('failed', `rust-analyzer went over this machine's limit on ${breach}.`);
    else if (++this.deaths >= MAX_DEATHS) this.report('failed', 'rust-analyzer keeps crashing on this project.');
    else {
      this.key = undefined;
      this.restartIfNeeded();
    }
  }

  private async stop(): Promise<void> {
    const server = this.running?.server;
    this.running = undefined;
    server?.process.kill();
    await server?.ended;
  }
}
