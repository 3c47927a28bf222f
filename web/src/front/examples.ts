import type { CreateRoomOptions } from '@crabrix/room';
import { Cpu, FileCode, type LucideIcon, ShoppingCart, WholeWord } from 'lucide-preact';

const SOURCES = import.meta.glob<string>('../../../examples/*/src/*.rs', {
  query: '?raw',
  import: 'default',
  eager: true,
});

interface Example {
  icon: LucideIcon;
  about: string;
  project: CreateRoomOptions['project'] & { name: string };
}

function example(folder: string, name: string, icon: LucideIcon, about: string): Example {
  const prefix = `../../../examples/${folder}/`;
  const own = Object.entries(SOURCES).filter(([path]) => path.startsWith(prefix));
  const files = Object.fromEntries(own.map(([path, text]) => [path.slice(prefix.length), text]));
  return { icon, about, project: { name, files } };
}

export const EXAMPLES = [
  example('hello', 'Hello, world', FileCode, 'A clean main.rs.'),
  example('checkout', 'Checkout', ShoppingCart, 'Modules and tests.'),
  example('word-count', 'Word count', WholeWord, 'Reads standard input.'),
  example('primes', 'Primes', Cpu, 'Threads and a channel.'),
];
