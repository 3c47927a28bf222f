import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as pause } from 'node:timers/promises';
import { Crabrix, type CrabrixEvents } from '@crabrix/sdk';
import { writeTree } from '../../support/commands.ts';
import { CLI, newFolder } from './places.ts';
import { type Sample, Script } from './samples.ts';

export const GIVE_UP_MS = 60_000;
const MANY = 1_000_000;

export async function until(what: string, condition: () => Promise<boolean>): Promise<void> {
  for (const giveUpAt = Date.now() + GIVE_UP_MS; !(await condition()); await pause(1)) {
    assert(Date.now() < giveUpAt, `Gave up waiting for ${what}.`);
  }
}

/** The other editor in the room, against whose copy results are checked. */
export class Peer {
  readonly client: Crabrix;
  script: Script;
  link = '';
  revision = '';

  constructor(
    readonly relay: string,
    readonly sample: Sample,
    seed: number,
  ) {
    this.client = new Crabrix({ name: 'Peer', relay });
    this.script = new Script(sample, seed);
  }

  get project() {
    const { files, entryFile, edition } = this.sample;
    return { name: 'Wide', files, entryFile, edition: edition as '2021' };
  }

  async create(): Promise<void> {
    ({ link: this.link, revision: this.revision } = await this.client.create(this.project));
  }

  /** A new folder that holds the sample. */
  checkout(): string {
    return writeTree(newFolder(), this.sample.files);
  }

  /** Enters another's new room, which must hold the sample. `near` is its link for this process. */
  async inspect(link: string, near = link): Promise<void> {
    this.link = link;
    ({ revision: this.revision } = await this.client.connect(near));
    assert.deepEqual((await this.client.snapshot()).document.files, this.sample.files);
  }

  async edit(): Promise<void> {
    const changes = this.script.next();
    ({ revision: this.revision } = await this.client.apply({ expectedRevision: this.revision, changes }));
  }

  /** Waits to receive `revision`, which must hold what the script expects. */
  async confirm(revision: string): Promise<void> {
    await until('the peer', async () => (await this.client.status({ glob: this.script.path })).revision === revision);
    const { path, files } = this.script;
    assert.equal((await this.client.read(path)).text, files[path]);
    this.revision = revision;
  }

  /** Replaces a file other than the script's. */
  async write(path: string, text: string): Promise<void> {
    const changes = [{ path, text }];
    ({ revision: this.revision } = await this.client.apply({ expectedRevision: this.revision, changes }));
    this.script.files[path] = text;
  }

  /** Resolves at this client's next event of that name. */
  next<Name extends keyof CrabrixEvents>(name: Name): Promise<CrabrixEvents[Name]> {
    return new Promise((resolve) => {
      const stop = this.client.on(name, (event) => {
        stop();
        resolve(event);
      });
    });
  }
}

/** Runs `measure` with a relay in a process of its own. */
export async function withPeer<T>(sample: Sample, seed: number, measure: (peer: Peer) => Promise<T>): Promise<T> {
  const limits = { maxRoomsPerAddress: MANY, maxBytesPerAddress: MANY * MANY };
  const flags = Object.entries(limits).map(
    ([name, value]) => `--${name.replace(/[A-Z]/g, '-$&').toLowerCase()}=${value}`,
  );
  const relay = spawn(process.execPath, [CLI, 'relay', '--port=0', ...flags], { stdio: ['ignore', 'pipe', 'ignore'] });
  const closed = once(relay, 'close');
  const [printed] = await Promise.race([once(relay.stdout, 'data'), closed]);
  const [url] = /http:\S+/.exec(String(printed)) ?? assert.fail('The relay did not start.');
  const peer = new Peer(url, sample, seed);
  try {
    return await measure(peer);
  } finally {
    peer.client.close();
    relay.kill();
    await closed;
  }
}
