import { performTask } from '../wasm/worker/process.ts';

self.onmessage = ({ data }) => performTask(data, (report) => self.postMessage(report));
