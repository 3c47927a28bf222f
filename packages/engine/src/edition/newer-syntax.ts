import { type Edits, refusal } from './edits.ts';
import { child, type Node } from './tree.ts';

/** Takes out or spells out the syntax that came with edition 2024, which every edition has. */
export function rewriteSyntax(node: Node, edits: Edits): void {
  if (node.name === 'ForeignModItem') rewriteExtern(node, edits);
  else if (node.name === 'UseBound') {
    const bound = node.parent?.children.at(-2);
    if (bound) edits.replace({ from: bound.to, to: node.to });
  } else if (node.name === 'MetaItem') {
    // Also inside `cfg_attr`. Parentheses nest no deeper in the three attributes that are unsafe.
    for (const { 0: whole, 1: inner = '', index } of node.text.matchAll(UNSAFE_ATTRIBUTE)) {
      const [from, to] = [node.from + index, node.from + index + whole.length];
      edits.replace({ from, to: to - inner.length - 1 });
      edits.replace({ from: to - 1, to });
    }
  } else if (node.name === 'MacroRule') {
    for (const { index } of node.children[0]?.text.matchAll(/(?<=:\s*expr)_2021\b/g) ?? []) {
      edits.replace({ from: node.from + index, to: node.from + index + '_2021'.length });
    }
  }
}

const UNSAFE_ATTRIBUTE = /(?<=^|,\s*)unsafe\s*\((\s*(?:no_mangle|export_name|link_section)(?:"[^"]*"|[^()"])*)\)/g;

function rewriteExtern(block: Node, edits: Edits): void {
  const keyword = child(block, 'unsafe');
  if (!keyword || block.broken) return;
  edits.replace(keyword);
  for (const entry of child(block, 'DeclarationList')?.children ?? []) {
    const item = entry.name === 'AttributeItem' ? (entry.children.at(-1) ?? entry) : entry;
    const qualifier = child(item, 'safe') ?? child(item, 'unsafe');
    if (qualifier) edits.replace(qualifier);
    if (qualifier?.name !== 'safe') continue;
    edits.insert(entry.from, '#[cfg(any())]');
    edits.insert(block.to, conditionsOf(block) + conditionsOf(item) + safeWrapper(block, item));
  }
}

function attributesOf({ parent }: Node): string[] {
  const attributes = parent?.name === 'AttributeItem' ? parent.children.slice(0, -1) : [];
  return attributes.map(oneLine);
}

function conditionsOf(item: Node): string {
  return attributesOf(item)
    .filter((text) => text.startsWith('#[cfg('))
    .join('');
}

/** A function of the same name and type, which can be called without `unsafe`. */
function safeWrapper(block: Node, item: Node): string {
  const name = child(item, 'BoundIdentifier')?.text;
  const parameters = child(item, 'ParamList')?.children.filter((each) => /Parameter$/.test(each.name));
  if (!parameters || parameters.some(({ text }) => text.endsWith('...'))) {
    return refusal(`\`${name}\`, a \`safe\` static or variadic function of an \`extern\` block`);
  }
  const types = parameters.map(({ children }, index) => `p${index}:${children.slice(-1).map(oneLine)}`);
  const returned = child(item, '->') ? `->${item.children.slice(-2, -1).map(oneLine)}` : '';
  const signature = `fn ${name}${child(item, 'TypeParamList')?.text ?? ''}(${types})${returned}`;
  const abi = `extern ${child(block, 'String')?.text ?? ''} `;
  const declaration = `${attributesOf(block).join('')}${abi}{${attributesOf(item).join('')}${signature};}`;
  const call = `unsafe{${name}(${types.map((_, index) => `p${index}`)})}`;
  return `#[allow(non_snake_case)]${child(item, 'Vis')?.text ?? ''} ${abi}${signature}{${declaration}${call}}`;
}

function oneLine({ text }: Node): string {
  return text.replace(/\s*(\/\/.*)?\n\s*/g, ' ');
}
