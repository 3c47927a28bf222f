import { CrabrixError } from '@crabrix/protocol';
import type { Engine } from '@crabrix/runtime';
import type { CrabrixOptions } from '../types/rooms.ts';

export type EngineChoice = Pick<CrabrixOptions, 'engine' | 'sandbox' | 'allowGit'>;

/** The engine asked for, or else the native one where its sandbox works: it is far faster, and downloads nothing. */
export async function openEngine(choice: EngineChoice = {}): Promise<Engine> {
  const { engine: name = process.env.CRABRIX_ENGINE } = choice;
  if (name && name !== 'wasm' && name !== 'native') {
    throw new CrabrixError('INVALID_ARGUMENT', 'The engine is wasm or native.', {
      action: 'Correct the engine option or CRABRIX_ENGINE.',
    });
  }
  const { createNativeEngine, createWasmEngine } = await import('@crabrix/engine/node');
  if (name === 'wasm') return createWasmEngine();
  const native = createNativeEngine({ sandbox: choice.sandbox, allowGit: choice.allowGit });
  // Whoever gave up the sandbox did so for Cargo, and would not want the wasm engine instead.
  if (name === 'native' || choice.sandbox === false) return native;
  return native.catch((cause) => {
    const { message, action } = CrabrixError.from(cause);
    return createWasmEngine({ fallback: `${message} The wasm engine stands in for it. For Cargo itself: ${action}` });
  });
}

/** An earlier process may have built the room here. What cannot be deleted now goes at the room's expiry. */
export async function forgetBuilds(roomId: string): Promise<void> {
  const engines = await import('@crabrix/engine/node');
  await engines.forgetBuilds(roomId).catch(() => {});
}

/** What a client may do on its own machine. The engine loads on first need, and stays from room to room. */
export class Machine {
  #engine: Promise<Engine> | undefined;

  constructor(
    readonly options: EngineChoice & Pick<CrabrixOptions, 'allowRun' | 'approveRun'>,
    private readonly closing: AbortSignal,
  ) {
    closing.addEventListener('abort', () => this.#engine?.then((engine) => engine.close()).catch(() => {}));
  }

  get isUsable(): boolean {
    return this.options.allowRun === true || !!this.options.approveRun;
  }

  engine(): Promise<Engine> {
    this.closing.throwIfAborted();
    if (!this.isUsable) {
      throw new CrabrixError('RUNTIME_GRANT_REQUIRED', "Running on this machine ('self') needs --allow-run.", {
        action:
          'Ask your user to start Crabrix with --allow-run (in the library, allowRun: true), or use another target.',
      });
    }
    this.#engine ??= openEngine(this.options).catch((error) => {
      this.#engine = undefined;
      throw error;
    });
    return this.#engine;
  }
}
