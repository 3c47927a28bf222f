import { CrabrixError, parseLink, ROOM_FORMAT } from '@crabrix/protocol';
import { createRoom, type Emitter, type JoinOptions, joinRoom, type Room } from '@crabrix/room';
import { createArguments, libraryConnectArguments, parse } from '../arguments/rooms.ts';
import { FolderRequest } from '../folder/request.ts';
import type { CallOrder } from '../session/call-order.ts';
import { forwardEvents } from '../session/events.ts';
import { RoomSession } from '../session/session.ts';
import { statusOf } from '../session/status.ts';
import type * as Api from '../types/rooms.ts';
import { environment } from './environment.ts';
import { blameExpiry, configuredRelay, ensureLocalRelay } from './local-relay.ts';
import { staysFor } from './moving.ts';
import { PublicAddress } from './public-address.ts';
import { firstUseNotice, publish } from './publishing.ts';

const BRIEF_SKIPPED = 20;

/** Takes a client into a new or an existing room. It leaves the current one only once it is in the next. */
export class Entrance {
  constructor(
    private readonly options: Api.CrabrixOptions,
    private readonly calls: CallOrder,
    private readonly events: Emitter<Api.CrabrixEvents>,
    private readonly onEnter: (session: RoomSession) => void,
  ) {}

  create(options: Api.CreateOptions): Promise<Api.Created> {
    const folder = FolderRequest.of(options);
    const schema = folder ? createArguments.partial({ name: true }) : createArguments;
    const { format = ROOM_FORMAT, lifetimeMinutes, participantName, ...given } = parse(schema, options);
    if (format !== ROOM_FORMAT) {
      throw new CrabrixError('UNSUPPORTED_ROOM_FORMAT', `Rooms have format ${ROOM_FORMAT}, not ${format}.`);
    }
    return this.calls
      .switch(options.signal, async (signal) => {
        const relay = configuredRelay(this.options) ?? (await ensureLocalRelay());
        const read = await folder?.read(relay, given, signal);
        const project = read?.project ?? (given as typeof given & { name: string });
        await folder?.reserve(this.calls.session);
        const createToken = this.options.createToken || process.env.CRABRIX_CREATE_TOKEN;
        const request = { ...this.#joinOptions(signal, participantName), relay, createToken, project, lifetimeMinutes };
        const { room, creatorKey, normalized } = await createRoom(request);
        const session = this.#enter(room, await publish(room, this.options, signal));
        await folder?.attach(session, this.events, true);
        const notice = session.publicAddress && firstUseNotice();
        return {
          ...statusOf(session, { brief: options.brief }),
          ...session.handoff(),
          creatorKey,
          normalized,
          ...(notice && { notice }),
          ...(read && {
            skipped: read.skipped.slice(0, options.brief ? BRIEF_SKIPPED : undefined),
            warnings: read.warnings,
          }),
        };
      })
      .finally(() => folder?.release());
  }

  connect(link: string, options?: Api.ConnectOptions): Promise<Api.Status> {
    const { creatorKey, participantName, readOnly } = parse(libraryConnectArguments, { ...options, link });
    const parsed = parseLink(link);
    const { brief } = options ?? {};
    const folder = FolderRequest.of(options);
    return this.calls
      .switch(options?.signal, async (signal) => {
        const current = this.calls.session;
        await folder?.reserve(current);
        // This machine's clients reach a room that it has published on loopback.
        const published = await PublicAddress.find(parsed, signal);
        const near = published?.localLink ?? parsed;
        if (
          !current ||
          (readOnly && current.room.link.mode === 'edit') ||
          !(await staysFor(current.room, near, signal))
        ) {
          const joining = { ...this.#joinOptions(signal, participantName), creatorKey, readOnly };
          const room = await joinRoom(near, joining).catch((error) => {
            published?.close();
            return blameExpiry(near, error);
          });
          const session = this.#enter(room, published);
          await folder?.attach(session, this.events, false);
          return statusOf(session, { brief });
        }
        published?.close();
        if (creatorKey) await current.room.rights.claim(creatorKey);
        if (participantName) current.room.presence.set({ name: participantName });
        await current.room.refresh();
        await folder?.attach(current, this.events, false);
        return statusOf(current, { brief });
      })
      .finally(() => folder?.release());
  }

  #joinOptions(signal: AbortSignal, name = this.options.name || 'Agent'): JoinOptions {
    const { prefetch } = this.options;
    const onProgress = (progress: Api.CrabrixEvents['progress']): void => this.events.emit('progress', progress);
    return { environment, presence: { name, kind: 'agent' }, prefetch, signal, onProgress };
  }

  #enter(room: Room, publicAddress: PublicAddress | undefined): RoomSession {
    this.calls.leave();
    const session = new RoomSession(room, publicAddress);
    this.calls.session = session;
    this.onEnter(session);
    forwardEvents(session, this.events);
    return session;
  }
}
