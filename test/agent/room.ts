import { endpointOf, Model, type ModelSettings, RoomAgent } from '@crabrix/agent';
import type { Crabrix, CreateOptions } from '@crabrix/sdk';
import { expect, onTestFinished } from 'vitest';
import { KEY, scriptedModel, type Turn } from '../support/model.ts';
import { joined, startRoom } from '../support/rooms.ts';

/** The agent in this process, which is quicker than the command. */
export async function seatAgent(link: string, url: string, settings: Partial<ModelSettings> = {}, name = 'agent') {
  const limits = { maxSteps: 25, maxTokens: 1_000_000, contextTokens: 32_000, timeout: 50 };
  const model = new Model({ endpoint: endpointOf(url, KEY), model: 'scripted', ...limits, ...settings });
  onTestFinished(() => model.close());
  const log: string[] = [];
  await new RoomAgent(await joined(link, name), model, { canRun: false, log: (line) => log.push(line) }).start();
  return { log };
}

/** What a client hears from now on. `ask` gives the next message. */
export function chat(client: Crabrix) {
  const heard: string[] = [];
  client.on('message', ({ text }) => heard.push(text));
  const ask = async (text: string) => {
    const count = heard.length;
    await client.say(text);
    await expect.poll(() => heard.length).toBeGreaterThan(count);
    return heard[count]!;
  };
  return { heard, ask };
}

export async function roomWithAgent(turns: Turn[], settings?: Partial<ModelSettings>, room?: Partial<CreateOptions>) {
  const [started, model] = [await startRoom(room), await scriptedModel(...turns)];
  const { log } = await seatAgent(started.link, model.url, settings);
  // The greeting has then arrived.
  await started.ada.status();
  return { ...started, ...model, ...chat(started.ada), log };
}
