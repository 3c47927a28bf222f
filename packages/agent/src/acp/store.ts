import { mkdir, readdir, readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { withoutSecrets } from '@crabrix/protocol';
import { unwrapJson } from '@crabrix/tools';
import * as z from 'zod';
import { exchangeShape } from '../conversation/exchange.ts';

const KEPT_MS = 30 * 24 * 60 * 60_000;

const recordShape = z.object({
  version: z.literal(1),
  id: z.uuid(),
  cwd: z.string(),
  title: z.string().optional(),
  updatedAt: z.iso.datetime(),
  /** It worked in a pasted link's room, and must not go on in the folder unnoticed. */
  isGuest: z.boolean(),
  exchanges: z.array(exchangeShape),
});

export type ConversationRecord = z.output<typeof recordShape>;

export function newRecord(cwd: string, from?: ConversationRecord): ConversationRecord {
  const { title, isGuest = false, exchanges = [] } = from ?? {};
  const updatedAt = new Date().toISOString();
  return { version: 1, id: crypto.randomUUID(), cwd, title, updatedAt, isGuest, exchanges: [...exchanges] };
}

/** One file for each conversation. They hold source, so only their owner can read them, and they never hold a link. */
export class ConversationStore {
  constructor(private readonly folder: string) {}

  async save(record: ConversationRecord): Promise<void> {
    const json = JSON.stringify(record, (_key, value) => (typeof value === 'string' ? withoutSecrets(value) : value));
    const draft = join(this.folder, `${crypto.randomUUID()}.tmp`);
    await mkdir(this.folder, { recursive: true, mode: 0o700 });
    await writeFile(draft, json, { mode: 0o600 });
    await rename(draft, this.#path(record.id));
  }

  /** Undefined for one that is missing, damaged or of another version. */
  async load(id: string): Promise<ConversationRecord | undefined> {
    if (!z.uuid().safeParse(id).success) return undefined;
    const json = await readFile(this.#path(id), 'utf8').catch(() => undefined);
    return recordShape.safeParse(unwrapJson(json)).data;
  }

  /** The latest first, without their exchanges. */
  async list(): Promise<Omit<ConversationRecord, 'exchanges'>[]> {
    const rows = [];
    for (const name of await readdir(this.folder).catch(() => [])) {
      const record = await this.load(name.replace(/\.json$/, ''));
      if (record) rows.push({ ...record, exchanges: undefined });
    }
    return rows.sort((a, b) => b.updatedAt.localeCompare(a.updatedAt));
  }

  async delete(id: string): Promise<void> {
    if (await this.load(id)) await rm(this.#path(id), { force: true });
  }

  /** Removes what has not been written for 30 days, damaged files and a crash's drafts included. */
  async prune(): Promise<void> {
    for (const name of await readdir(this.folder).catch(() => [])) {
      const path = join(this.folder, name);
      try {
        if (Date.now() - (await stat(path)).mtimeMs > KEPT_MS) await rm(path);
      } catch {
        // Another process has removed it, or the next start tries again.
      }
    }
  }

  #path(id: string): string {
    return join(this.folder, `${id}.json`);
  }
}
