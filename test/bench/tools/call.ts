import { execFileSync } from 'node:child_process';
import { type Contest, type Figures, median, timed } from '../figures.ts';
import { CRABRIX, withShared } from './servers.ts';

const CALLS = 9;

/** From the start of a process to its exit. */
async function timeNode(args: string[], link?: string): Promise<number> {
  const env = { ...process.env, CRABRIX_LINK: link };
  const times: number[] = [];
  for (let count = 0; count < CALLS; count++) {
    let printed = '';
    times.push(await timed(async () => (printed = execFileSync(process.execPath, args, { env, encoding: 'utf8' }))));
    if (link && !JSON.parse(printed).connected) throw new Error('The call gave no status of a room.');
  }
  return median(times);
}

const figures = (small: number, large: number): Figures => ({
  '`crabrix call status` in a room of one file, ms': small,
  '`crabrix call status` in the repository, ms': large,
});

export function call(repository: string): Contest {
  return {
    entrants: ['Crabrix', 'node -e 0'],
    async measure(entrant) {
      if (entrant !== 'Crabrix') return figures(await timeNode(['-e', '0']), await timeNode(['-e', '0']));
      return withShared(repository, async ({ owner, link }) => {
        const small = await owner.call('crabrix_create', { name: 'Small' });
        await owner.close();
        const status = [CRABRIX, 'call', 'status'];
        return figures(await timeNode(status, small.link), await timeNode(status, link));
      });
    },
  };
}
