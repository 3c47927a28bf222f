import { signal } from '@preact/signals';
import { report } from './ui/toasts.tsx';

const parts: { load(): Promise<unknown> }[] = [];

/** Whether every part has arrived. */
export const isWhole = signal(false);

/** A part of the page that typing does not need. */
export class OnDemand<Part> {
  readonly loaded = signal<Part | undefined>(undefined);

  constructor(private readonly fetch: () => Promise<Part>) {
    parts.push(this);
  }

  async load(): Promise<Part> {
    this.loaded.value = await this.fetch();
    return this.loaded.value;
  }

  /** At once if the part is there, so that the next key finds what this one opened. Reports what goes wrong. */
  use(work: (part: Part) => unknown): void {
    const run = async (): Promise<unknown> => work(this.loaded.peek() ?? (await this.load()));
    run().catch(report);
  }
}

/** Fetches every part ahead of its use, so that it is there when the relay no longer is. */
export function preload(): void {
  void Promise.allSettled(parts.map((part) => part.load())).then((loads) => {
    isWhole.value = loads.every(({ status }) => status === 'fulfilled');
  });
}
