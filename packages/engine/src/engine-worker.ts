import { parentPort } from 'node:worker_threads';
import { performTask } from './wasm/worker/process.ts';

parentPort?.on('message', (task) => performTask(task, (report) => parentPort?.postMessage(report)));
