import { createWasmEngine } from '@crabrix/engine/browser';
import { perform } from '../jobs.ts';

const engine = createWasmEngine('toolchain/');
const steps = new Set<string>();
engine.onReadiness((readiness) => steps.add('step' in readiness ? readiness.step : readiness.state));
Object.assign(globalThis, { engine, steps, perform });
