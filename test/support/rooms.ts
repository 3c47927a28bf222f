import { parseLink, systemClock } from '@crabrix/protocol';
import { createRelay, type RelayOptions } from '@crabrix/relay';
import { type JoinOptions, joinRoom } from '@crabrix/room';
import { Crabrix, type CrabrixOptions, type CreateOptions } from '@crabrix/sdk';
import { dial } from '@crabrix/sdk/dial';
import { sessionOf } from '@crabrix/sdk/seat';
import { onTestFinished, vi } from 'vitest';
import { Dice } from '../simulation/dice.ts';
import { freePort } from './ports.ts';

export const FILES = {
  'main.rs': 'mod util;\n\nfn main() {\n    util::greet();\n}\n',
  'util.rs': 'pub fn greet() {}\n',
};

/** Everything made here is closed when the test ends. */
export async function startRelay(options: RelayOptions = {}) {
  const relay = await createRelay({ port: options.port ?? (await freePort()), ...options });
  onTestFinished(() => relay.close());
  return relay;
}

export function newClient(options: CrabrixOptions = {}) {
  const client = new Crabrix(options);
  onTestFinished(() => client.close());
  return client;
}

export async function joined(link: string, name = 'Bo') {
  const client = newClient({ name });
  await client.connect(link);
  return client;
}

/** A relay, and a room that Ada has created on it. */
export async function startRoom(room: Partial<CreateOptions> = {}, relayOptions: RelayOptions = {}) {
  const relay = await startRelay(relayOptions);
  const ada = newClient({ name: 'Ada', relay: relay.url });
  const created = await ada.create({ name: 'Demo', files: FILES, ...room });
  return { relay, ada, created, link: created.link };
}

let typists = 0;

/** The room client itself, as the page uses it: it can type. */
export async function typist(link: string, arrival: Partial<JoinOptions> = {}) {
  const environment = { dial, clock: systemClock, random: new Dice(++typists).fraction };
  const room = await joinRoom(parseLink(link), { environment, presence: { name: 'Ty', kind: 'person' }, ...arrival });
  onTestFinished(() => room.leave());
  const file = (path: string) => room.live.project.view().files.find((candidate) => candidate.path === path)!;
  return { room, file, type: (path: string, at: number, text: string) => room.live.type(file(path).id, at, 0, text) };
}

/** What the relay sends from now on is still on its way when the client next asks for news. */
export function lagBehind(client: Crabrix) {
  const { connection } = (sessionOf(client).room as any).membership;
  const [{ listener }, ping] = [connection, connection.ping.bind(connection)];
  connection.listener = undefined;
  vi.spyOn(connection, 'ping').mockImplementationOnce(() => {
    connection.listen(listener);
    return ping();
  });
}

export async function failure(call: Promise<unknown>) {
  return call.then(
    () => Promise.reject(new Error('The call succeeded.')),
    (error) => error,
  );
}
