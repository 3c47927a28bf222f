import type { Crabrix } from '@crabrix/sdk';
import type { ToolReply } from '@crabrix/tools';
import { approveFolder } from './folder-approval.ts';
import { LiveFolder } from './live-folder.ts';
import type { McpOptions } from './options.ts';
import type { Person } from './person.ts';
import { RunApprovals } from './run-approval.ts';

const MAY_ASK_TO_RUN = ['crabrix_runtime_request', 'crabrix_runtime_start'];

/** The one client that every call to a server acts as, whichever connection or revision it comes by. */
export class Participant {
  readonly #runs = new RunApprovals();
  readonly #folder = new LiveFolder();
  /** Loaded at the first call, so that starting and listing tools stay quick. */
  #loaded: Promise<[Crabrix, typeof import('@crabrix/tools')]> | undefined;

  constructor(
    private readonly options: McpOptions,
    /** With several hosts, the first one's abilities say nothing of the next one's. */
    private readonly hosts: 'one' | 'several',
  ) {}

  async call(name: string, input: Record<string, unknown>, person: Person, signal: AbortSignal): Promise<ToolReply> {
    const { allowFolder = [], ...options } = this.options;
    const canAsk = person.canBeAsked || this.hosts === 'several';
    const approveRun = canAsk ? this.#runs.approve.bind(this.#runs) : undefined;
    this.#loaded ??= Promise.all([
      import('@crabrix/sdk').then(({ Crabrix }) => new Crabrix({ approveRun, ...options })),
      import('@crabrix/tools'),
    ]);
    const [crabrix, { callTool, refusal }] = await this.#loaded;
    try {
      await this.#folder.before(crabrix, name, person, signal);
    } catch (error) {
      return refusal(error);
    }
    if (MAY_ASK_TO_RUN.includes(name) && input.target === 'self') this.#runs.attend(person);
    const reply = await callTool(crabrix, name, input, {
      signal,
      approveFolder: (request) => approveFolder(request, allowFolder, person, signal),
    });
    return this.#folder.after(crabrix, name, reply);
  }

  async close(): Promise<void> {
    (await this.#loaded)?.[0].close();
  }
}
