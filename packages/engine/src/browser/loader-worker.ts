import type { Progress } from '../engine.ts';
import { openBundle, type Toolchain } from '../toolchain/bundle.ts';
import { obtainBundle } from './download.ts';

export type LoaderReport = { progress: Progress } | { toolchain: Toolchain } | { error: string };

const post = (report: LoaderReport) => self.postMessage(report);

// Hashing and copying 130 MB on the page's own thread would make typing stutter.
self.onmessage = async ({ data: baseUrl }: MessageEvent<string>) => {
  try {
    post({ toolchain: await openBundle(await obtainBundle(baseUrl, (progress) => post({ progress }))) });
  } catch (error) {
    post({ error: error instanceof Error ? error.message : String(error) });
  }
};
