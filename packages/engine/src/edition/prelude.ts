import type { Edits } from './edits.ts';
import { type Node, placeForItem } from './tree.ts';

const MODULE = '__crabrix_prelude';

const OPENING = `#[allow(warnings,unused,missing_docs,unreachable_pub)] mod ${MODULE}{`;
const CLOSING = `}#[prelude_import]#[allow(unused)] use crate::${MODULE}::names::*;`;

/** Code without any of these has no use for what is added to the prelude. */
export const USES_PRELUDE = /\binto_iter\b|(?<!::)\b(size|align)_of(_val)?\b/;

export const USES_BOXED_SLICES = /\bBox\s*(::\s*)?<\s*\[|\bboxed_slice\b|\binto_boxed_slice\b/;

/** The receivers that a current library can iterate over and this one cannot, with their iterators. */
const BOXED_SLICES = [
  ['Box<[T]>', 'vec::IntoIter<T>', 'into_vec().into_iter()'],
  ["&'a Box<[T]>", "slice::Iter<'a,T>", 'iter()'],
  ["&'a mut Box<[T]>", "slice::IterMut<'a,T>", 'iter_mut()'],
];

/** Replaces the crate's prelude, which reaches every module and macro and yields to the crate's own names. */
export function addPrelude(root: Node, edition: string, edits: Edits): 'core' | 'std' | undefined {
  const place = placeForItem(root);
  // Under `cfg_attr`, which prelude applies is not known here.
  if (place === undefined || /#!\[cfg_attr[^\]]*\bno_std\b/.test(root.text)) return undefined;
  // Under `forbid`, the `allow` below would be an error itself.
  for (const { name, text, from } of root.children) {
    const forbids = name === 'InnerAttribute' && /\bforbid(?=\s*\((?!\s*unsafe_code\s*\)))/.exec(text);
    if (forbids) edits.replace({ from: from + forbids.index, to: from + forbids.index + 'forbid'.length }, 'deny');
  }
  if (root.children.some(({ name, text }) => name === 'InnerAttribute' && /^#!\[\s*no_std\b/.test(text))) {
    edits.insert(place, `${OPENING}pub mod names{${names('core', edition)}}${CLOSING}`);
    return 'core';
  }
  const implementations = BOXED_SLICES.map(
    ([type, iterator, call]) =>
      `impl<'a,T> BoxedSlice for ${type}{type Iter=${iterator};fn into_iter(self)->Self::Iter{self.${call}}}` +
      `impl<'a,T> Loop<${type}>{pub fn items(self)->${iterator}{self.0.${call}}}`,
  );
  edits.insert(
    place,
    OPENING +
      'use ::std::{prelude::v1::*,slice,vec};' +
      'pub trait BoxedSlice{type Iter;fn into_iter(self)->Self::Iter;}' +
      // A method of the type itself is chosen before one of a trait, so any other value passes through.
      'pub struct Loop<I>(pub I);pub trait Other<I>{fn items(self)->I;}' +
      `impl<I> Other<I> for Loop<I>{fn items(self)->I{self.0}}${implementations.join('')}` +
      `pub mod names{${names('std', edition)}` +
      `pub use super::{Other as _,${edition === '2024' ? 'BoxedSlice as _' : ''}};}${CLOSING}`,
  );
  return 'std';
}

function names(crate: string, edition: string): string {
  return `pub use ::${crate}::{prelude::rust_${edition}::*,mem::{align_of,align_of_val,size_of,size_of_val}};`;
}

/** Lets `for` take a boxed slice. */
export function rewriteLoop(loop: Node, edits: Edits): void {
  const items = loop.children.at(-2);
  if (loop.broken || !items || /^(Range|Array)Expression$/.test(items.name)) return;
  edits.wrap(items, `crate::${MODULE}::Loop(`, ').items()');
}
