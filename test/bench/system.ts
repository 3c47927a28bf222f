/** One person's view of one shared text. */
export interface Editor {
  type(offset: number, deleteCount: number, text: string): void;
  text(): string;
  length(): number;
  /** Called when someone else's typing has arrived. */
  onChange(listener: () => void): void;
  close(): void;
}

/** A way to edit together: Crabrix, or one of the alternatives. */
export interface System {
  /** Starts the server in this process. */
  serve(): Promise<string>;
  /** Resolves once the server holds the text. */
  create(server: string, text: string): Promise<{ room: string; editor: Editor }>;
  join(room: string): Promise<Editor>;
}

/** One that also holds many files in a room. */
export interface RepositorySystem extends System {
  /** Resolves once the server holds the files, and stays in the room. */
  share(server: string, files: Record<string, { data: Uint8Array }>): Promise<string>;
  /** Joins, and resolves once the file can be read. */
  read(room: string, path: string): Promise<{ text: string; close(): void }>;
}
