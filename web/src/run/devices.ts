import { type HostListing, type Operation, OWN, REQUEST_MS, type Runtime } from '@crabrix/runtime';
import { computed, signal } from '@preact/signals';
import { Explained } from '../explanation.ts';
import type { Session } from '../room/session.ts';
import { tabStore } from '../storage.ts';

/** One approval covers all of these that a host offers, so that its person is asked once. */
const PAGE_OPERATIONS: Operation[] = ['run', 'test', 'debug', 'clippy', 'format'];

/** The engine's threads share memory, which a browser allows only on a cross-origin isolated page. */
export const CAN_RUN_HERE = typeof SharedArrayBuffer !== 'undefined' && crossOriginIsolated;

export const CANNOT_RUN_HERE =
  'This browser cannot run Rust here: it gives this page no SharedArrayBuffer. ' +
  'An app’s built-in browser, a frame, or a proxy that drops the Cross-Origin headers can cause that.';

/** Where this person's jobs run, and asking for approval to run there. */
export class Devices {
  readonly hosts = signal<HostListing[]>([]);
  /** Set while another host's person is deciding. */
  readonly asking = signal<{ fingerprint: string; name: string; giveUp: AbortController } | undefined>(undefined);
  private readonly chosen = signal<string | undefined>(undefined);
  /** A host's fingerprint, or `self`. */
  readonly target = computed(() => this.chosen.value ?? OWN.fingerprint);
  private readonly key: string;

  constructor(
    private readonly session: Session,
    private readonly runtime: Runtime,
  ) {
    this.key = `run-on.v1.${session.room.link.roomId}`;
    if (session.room.link.mode === 'edit') this.chosen.value = tabStore.get(this.key);
  }

  choose(fingerprint: string): void {
    this.chosen.value = fingerprint;
    tabStore.set(this.key, fingerprint);
  }

  /** Cargo gives the real answer, so a host that has it becomes the default once it is allowed. */
  list(hosts: HostListing[]): void {
    if (JSON.stringify(hosts) !== JSON.stringify(this.hosts.peek())) this.hosts.value = hosts;
    const allowed = hosts.find(({ cargo, grant }) => cargo && grant);
    if (allowed && !this.chosen.peek()) this.choose(allowed.fingerprint);
  }

  /** The best other device that suits: the chosen one, else one that is allowed already, else one with Cargo. */
  best(suits: (host: HostListing) => boolean): HostListing | undefined {
    const rank = ({ fingerprint, grant, cargo }: HostListing): number =>
      (fingerprint === this.target.value ? 4 : 0) + (grant ? 2 : 0) + (cargo ? 1 : 0);
    return this.hosts.value.filter(suits).sort((a, b) => rank(b) - rank(a))[0];
  }

  /** The host for an operation, or undefined for this device. */
  hostFor(operation: Operation): HostListing | undefined {
    if (operation === 'format' || operation === 'clippy') {
      const host = this.best(({ operations }) => operations.includes(operation));
      if (host) return host;
      const [deed, component] = operation === 'format' ? ['Format', 'rustfmt'] : ['Clippy', 'clippy'];
      const lacking = this.best(({ cargo }) => cargo);
      throw lacking
        ? new Explained(
            `${lacking.name}’s Cargo lacks ${component}.`,
            `They can add it: rustup component add ${component}`,
          )
        : new Explained(`${deed} needs a participant who has Cargo, and there is none.`, this.howToOffer);
    }
    const host = this.hosts.value.find(({ fingerprint }) => fingerprint === this.target.value);
    if (host) return host;
    // Falling back unasked could start a large download on a phone.
    if (this.target.value !== OWN.fingerprint) {
      throw new Explained('The device you chose is no longer here.', 'Choose another under “Run on”.');
    }
    if (!CAN_RUN_HERE) throw new Explained(CANNOT_RUN_HERE, this.hosts.value.length > 0 ? '' : this.howToOffer);
    return undefined;
  }

  get howToOffer(): string {
    return this.session.room.link.mode === 'edit'
      ? 'Anyone who has Rust installed can offer their machine, with “crabrix runner” and the edit link.'
      : 'With an edit link, you could run on the machine of someone who has Rust installed.';
  }

  /** Resolves to false if this person gave up waiting. */
  async obtainGrant({ fingerprint, name, operations, grant }: HostListing, operation: Operation): Promise<boolean> {
    if (grant?.operations.includes(operation)) return true;
    const giveUp = new AbortController();
    this.asking.value = { fingerprint, name, giveUp };
    const wanted = PAGE_OPERATIONS.filter((one) => one === operation || operations.includes(one));
    const lapsesAt = Date.now() + REQUEST_MS;
    try {
      const target = this.runtime.controller.target(fingerprint);
      const verdict = await target.request(wanted, { waitMs: REQUEST_MS, signal: giveUp.signal });
      if (verdict === 'granted') return true;
      const answer = Date.now() < lapsesAt ? 'did not allow it' : 'did not answer';
      throw new Explained(`${name} ${answer}.`, 'Ask again, or run it elsewhere.');
    } catch (error) {
      if (giveUp.signal.aborted) return false;
      if (this.runtime.controller.hosts.some((host) => host.fingerprint === fingerprint)) throw error;
      throw new Explained(`${name} left or reloaded before answering.`, 'Choose a device under “Run on”.');
    } finally {
      this.asking.value = undefined;
    }
  }

  cancelRequest(): void {
    const asking = this.asking.value;
    if (!asking) return;
    asking.giveUp.abort();
    // Takes the request off the other person's screen.
    this.runtime.controller.release(asking.fingerprint);
  }
}
