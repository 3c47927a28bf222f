import { findAnalyzer, type MachineAnalyzer } from '@crabrix/engine/node';
import { CrabrixError } from '@crabrix/protocol';
import type { Room } from '@crabrix/room';
import type { Runtime } from '@crabrix/runtime';
import { AnalysisProvider, type AnalysisStatus } from '@crabrix/runtime/analysis';
import { say } from './log.ts';
import type { OfferOptions } from './options.ts';

const TERMS = "It runs the room's build scripts and macros, in the sandbox, until you type revoke.";

function statusLine({ state, remark }: AnalysisStatus): string {
  const words = { indexing: 'is indexing', ready: 'is ready', failed: 'has stopped' }[state];
  const next = state === 'failed' && 'Type analyze to start it again.';
  return [`rust-analyzer ${words}.`, remark, next].filter(Boolean).join(' ');
}

/** This machine's rust-analyzer, or why it has none. With `--analyze`, that is an error before any room is entered. */
export function lookForAnalyzer({ analyze, allowGit }: OfferOptions): Promise<MachineAnalyzer | CrabrixError> {
  const found = findAnalyzer({ allowGit });
  return analyze ? found : found.catch(CrabrixError.from);
}

/** The person's approval of analysis, which covers every editor and lasts until it is revoked. */
export class AnalysisOffer {
  private provider: Promise<AnalysisProvider | undefined> | undefined;
  /** A provider's end, which the next one waits for, since they use one folder. */
  private closed: Promise<unknown> = Promise.resolve();
  private status: AnalysisStatus = { state: 'indexing' };

  constructor(
    private readonly room: Room,
    private readonly runtime: Runtime,
    private readonly found: MachineAnalyzer | CrabrixError,
    isApproved: boolean,
  ) {
    if (isApproved) this.allow();
    else if (!(found instanceof CrabrixError))
      say(`Editors in the browser could use this machine's rust-analyzer. ${TERMS} Type analyze to allow that.`);
  }

  private allow(): void {
    const { found, room } = this;
    if (found instanceof CrabrixError) return void say(`${found.message} ${found.action}`);
    if (this.provider && this.status.state !== 'failed') return void say(statusLine(this.status));
    say(`Every editor can now use rust-analyzer ${found.version}. ${TERMS}`);
    this.status = { state: 'indexing' };
    const opened = this.close().then(() => found.open({ id: room.link.roomId, expiresAt: room.link.expiresAt }));
    this.provider = opened.then(
      (analyzer) => {
        let said = '';
        analyzer.on('status', () => {
          this.status = analyzer.status;
          const line = statusLine(this.status);
          // It indexes again after many changes, which is not worth printing.
          if (this.status.state === 'indexing' || line === said) return;
          said = line;
          say(line);
        });
        return new AnalysisProvider(room, this.runtime.channel, analyzer);
      },
      (error) => {
        this.provider = undefined;
        return void say(CrabrixError.from(error).message);
      },
    );
  }

  /** Does what a typed line says about analysis, and tells whether that was all that it meant. */
  hear(line: string): boolean {
    const words = line.trim().toLowerCase().replace(/\s+/, ' ');
    if (/^analy[sz]e$/.test(words)) {
      this.allow();
      return true;
    }
    if (!this.provider) return false;
    if (words === 'status') say(statusLine(this.status));
    if (!/^revoke( analysis)?$/.test(words)) return false;
    void this.close().then(() => say('rust-analyzer is off. Type analyze to allow it again.'));
    return words !== 'revoke' || !this.runtime.host?.grants.holders.length;
  }

  async close(): Promise<void> {
    const { provider } = this;
    this.provider = undefined;
    this.closed = Promise.all([this.closed, provider?.then((each) => each?.close()).catch(() => {})]);
    await this.closed;
  }
}
