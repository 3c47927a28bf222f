declare module '@npmcli/config' {
  export default class Config {
    constructor(options: { npmPath: string; argv: string[]; env: NodeJS.ProcessEnv; warn: boolean });
    load(): Promise<void>;
    /** The settings as npm passes them to its own requests. */
    readonly flat: Record<string, string | undefined> & { strictSSL?: boolean; ca?: string | string[] | null };
  }
}

declare module '@npmcli/config/lib/definitions/index.js' {
  const definitions: object;
  export default definitions;
}
