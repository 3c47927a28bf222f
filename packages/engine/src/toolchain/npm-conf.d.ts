declare module '@pnpm/npm-conf' {
  export default function npmConf(): { config: { get<Value = string>(key: string): Value | null | undefined } };
}
