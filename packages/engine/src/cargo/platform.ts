/** What a compiler builds for. `cfgs` are as `rustc --print cfg` writes them, such as `unix` and `target_os="linux"`. */
export interface Platform {
  triple: string;
  cfgs: readonly string[];
}

const TOKEN = /\w+\s*=\s*"[^"]*"|\w+\s*\(|\w+|\)/g;

/** Whether a key of Cargo's `target` tables, a triple or `cfg(…)`, means this platform. */
export function isFor(key: string, { triple, cfgs }: Platform): boolean {
  if (!/^cfg\s*\(/.test(key)) return key === triple;
  const open = [{ name: '', values: [] as boolean[] }];
  for (const token of key.match(TOKEN) ?? []) {
    if (token.endsWith('(')) open.push({ name: token.slice(0, -1).trim(), values: [] });
    else if (token !== ')') open.at(-1)?.values.push(token === 'true' || cfgs.includes(token.replace(/\s*=\s*/, '=')));
    else {
      const { name, values } = open.pop() ?? { name: '', values: [false] };
      open.at(-1)?.values.push(name === 'any' ? values.includes(true) : values.includes(false) === (name === 'not'));
    }
  }
  return open[0]?.values[0] === true;
}
