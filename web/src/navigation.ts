import { fromHex, type Link, parseLink, toHex } from '@crabrix/protocol';
import { type CreateRoomOptions, createRoom, joinRoom, type Room } from '@crabrix/room';
import { signal } from '@preact/signals';
import type { FunctionComponent } from 'preact';
import { type Explanation, explain, missingCrypto } from './explanation.ts';
import { type Handover, takeHandover } from './handover.ts';
import { ownName } from './preferences.ts';
import { environment, HOME, RELAY } from './relay.ts';
import { Session } from './room/session.ts';
import { tabStore } from './storage.ts';
import { closeDialog } from './ui/dialog.tsx';
import { notify } from './ui/toasts.tsx';

const SAVE_MS = 1500;

type Screen =
  | { name: 'entering' }
  | { name: 'front'; Page?: FunctionComponent }
  | { name: 'room'; session: Session; address: string }
  | { name: 'dead-end'; explanation: Explanation };

const isFront = (): boolean => !location.pathname.endsWith('/r');

export const screen = signal<Screen>({ name: isFront() ? 'front' : 'entering' });

type FrontLoader = () => Promise<{ FrontPage: FunctionComponent }>;

let loadFront: FrontLoader;
let entering = new AbortController();

const arrival = () => ({ environment, presence: { name: ownName.value, kind: 'person' as const } });
const keyOf = (secret: 'seat' | 'creator', { roomId, mode }: Link): string => `${secret}.${roomId}.${mode}`;

/** Leaves the room that is shown, or gives up on the one being entered. */
function show(next: Screen): void {
  entering.abort();
  entering = new AbortController();
  closeDialog();
  if (screen.value.name === 'room') {
    const { session } = screen.value;
    // Stored only while the seat is empty, so that a reload finds it and a duplicated tab does not.
    tabStore.set(keyOf('seat', session.room.link), toHex(session.room.seatSecret));
    session.close();
  }
  screen.value = next;
  if (next.name !== 'room') document.title = next.name === 'dead-end' ? next.explanation.title : 'Crabrix';
}

function showRoom(room: Room): void {
  show({ name: 'entering' });
  screen.value = { name: 'room', session: new Session(room), address: location.href };
}

function settle(room: Room, { fileId, forget }: Handover): void {
  if (screen.value.name === 'room' && screen.value.session.find(fileId)) screen.value.session.open(fileId);
  if (room.hasUnsaved) room.on('save', () => room.hasUnsaved || forget());
  else forget();
}

/** Goes to the room's new address without asking, since the address holds what is unsent. */
export function leaveFor(address: string): void {
  show({ name: 'entering' });
  location.replace(address);
}

async function join(): Promise<void> {
  show({ name: 'entering' });
  const { signal } = entering;
  try {
    const handover = takeHandover();
    const link = parseLink(location.href);
    const seat = tabStore.get(keyOf('seat', link));
    const creatorKey = tabStore.get(keyOf('creator', link));
    const room = await joinRoom(link, {
      ...arrival(),
      signal,
      creatorKey,
      seatSecret: seat ? fromHex(seat) : handover?.seatSecret,
    });
    tabStore.set(keyOf('seat', link), undefined);
    if (handover?.typing) await room.resendTyping(handover.typing);
    if (signal.aborted) return room.leave();
    showRoom(room);
    if (handover) settle(room, handover);
  } catch (error) {
    if (!signal.aborted) show({ name: 'dead-end', explanation: explain(error) });
  }
}

/** Its code and examples are no part of what a link loads. */
async function showFront(): Promise<void> {
  show({ name: 'front' });
  const { signal } = entering;
  const next = await loadFront().then(
    ({ FrontPage }): Screen => ({ name: 'front', Page: FrontPage }),
    (error): Screen => ({ name: 'dead-end', explanation: explain(error) }),
  );
  if (!signal.aborted) show(next);
}

/** Back, forward and a pasted fragment unload nothing, so the browser itself would not ask. */
async function mayLeave(session: Session): Promise<boolean> {
  await session.room.watch.until(() => !session.room.hasUnsaved || session.isOver.value, SAVE_MS);
  const loss = session.lossOnLeaving();
  return !loss || confirm(loss);
}

async function followAddress(): Promise<void> {
  const shown = screen.value;
  if (shown.name === 'room') {
    if (shown.address === location.href) return;
    if (!(await mayLeave(shown.session))) return history.pushState(null, '', shown.address);
  }
  await (isFront() ? showFront() : join());
}

export type Founding = Omit<CreateRoomOptions, 'relay' | 'environment' | 'presence'>;

export async function startRoom(founding: Founding): Promise<void> {
  const signal = AbortSignal.any([entering.signal, founding.signal ?? entering.signal]);
  const { room, creatorKey } = await createRoom({ ...founding, ...arrival(), relay: RELAY, signal });
  tabStore.set(keyOf('creator', room.link), creatorKey);
  history.pushState(null, '', `${HOME}r${new URL(room.rights.link('edit')).hash}`);
  showRoom(room);
}

export async function startNavigation(front: FrontLoader): Promise<void> {
  loadFront = front;
  const explanation = await missingCrypto();
  if (explanation) return show({ name: 'dead-end', explanation });
  if (location.search === '?escaped') {
    history.replaceState(null, '', location.pathname + location.hash);
    notify({
      text: 'Something changed the # in this link to %23, so the relay has seen the room’s key.',
      problem: true,
    });
  }
  // Left to itself, the browser would leave the page to show a dropped file.
  for (const type of ['dragover', 'drop'] as const) {
    addEventListener(type, (event) => event.dataTransfer?.types.includes('Files') && event.preventDefault());
  }
  addEventListener('popstate', followAddress);
  addEventListener('pageshow', ({ persisted }) => persisted && followAddress());
  addEventListener('pagehide', () => show({ name: 'entering' }));
  addEventListener('beforeunload', (event) => {
    if (screen.value.name === 'room' && screen.value.session.lossOnLeaving()) event.preventDefault();
  });
  await followAddress();
}
