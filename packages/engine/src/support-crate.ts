/** A small library that an engine compiles for itself and links into programs. */
export interface SupportCrate {
  name: string;
  source: string;
}

export function supportArguments({ name }: SupportCrate): string[] {
  return [`${name}.rs`, '--edition=2021', '--crate-type=rlib', '--cap-lints=allow'];
}
