import { performTask } from '../wasm/process.ts';

self.onmessage = ({ data }) => performTask(data, (report) => self.postMessage(report));
