import { effect, type Signal, signal } from '@preact/signals';
import { deviceStore } from './storage.ts';

const MOODS = ['Brisk', 'Calm', 'Clever', 'Eager', 'Gentle', 'Jolly', 'Keen', 'Lucky', 'Nimble', 'Quiet', 'Sunny'];
const ANIMALS = ['Crab', 'Dolphin', 'Heron', 'Lobster', 'Marlin', 'Narwhal', 'Octopus', 'Otter', 'Puffin', 'Seal'];

function remembered(key: string, fallback: string): Signal<string> {
  const value = signal(deviceStore.get(key) ?? fallback);
  effect(() => deviceStore.set(key, value.value));
  return value;
}

const anyOf = (words: string[]): string | undefined => words[Math.floor(Math.random() * words.length)];

export const ownName = remembered('name', `${anyOf(MOODS)} ${anyOf(ANIMALS)}`);
/** `system`, `light` or `dark`. */
export const theme = remembered('theme', 'system');
/** `standard` or `vim`. */
export const keys = remembered('keys', 'standard');

effect(() => {
  document.documentElement.dataset.theme = theme.value;
});
