import { rustSource } from '../bench/inputs.ts';

export const pathOf = (n: number) => `crates/c${n % 12}/src/m${n % 7}/file_${n}.rs`;

/** A made-up workspace. Each file has a function that no other has. */
export function madeUpTree(count: number, bytesEach = 2000) {
  const source = (n: number) => `pub fn only_in_${n}_here() {}\n${rustSource(bytesEach, n + 1)}`;
  const files = Array.from({ length: count }, (_, n) => [pathOf(n), source(n)]);
  return { 'Cargo.toml': '[workspace]\n', ...Object.fromEntries(files) } as Record<string, string>;
}
