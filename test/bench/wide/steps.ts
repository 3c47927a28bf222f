import assert from 'node:assert/strict';
import { type Figures, median } from '../figures.ts';
import type { Driver, Interface } from './driver.ts';
import type { Peer } from './peer.ts';
import { STEPS } from './samples.ts';

/** A step is repeated up to `STEPS` times, and no more once it has taken this long. */
const ENOUGH_MS = 250;

/** One column of figures: those of one sample. */
export class Rows {
  constructor(
    readonly peer: Peer,
    readonly isWanted: (row: string) => boolean,
    readonly figures: Figures = {},
  ) {}

  /** `step` gives the time that it took. Resolves to whether the row was measured. */
  async row(name: string, step: () => Promise<number>, times = STEPS): Promise<boolean> {
    if (!this.isWanted(name)) return false;
    await this.always(name, step, times);
    return true;
  }

  /** A row that later ones build on. */
  async always(name: string, step: () => Promise<number>, times = STEPS): Promise<void> {
    const taken: number[] = [];
    const enoughAt = performance.now() + ENOUGH_MS;
    do taken.push(await step());
    while (taken.length < times && performance.now() < enoughAt);
    this.figures[name] = median(taken);
  }
}

/** Times the steps of one interface, checking each result. */
export class Steps extends Rows {
  driver!: Driver;

  constructor(
    readonly subject: Interface,
    { peer, isWanted, figures }: Rows,
  ) {
    super(peer, (row) => !subject.lacks?.test(row) && isWanted(row), figures);
  }

  async call(tool: string, input: object, check: (result: any) => unknown): Promise<number> {
    const { ms, result } = await this.driver.call(tool, input);
    assert(!result.error, `${tool}: ${JSON.stringify(result)}`);
    await check(result);
    return ms;
  }
}
