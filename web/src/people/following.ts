import { computed, type ReadonlySignal, signal } from '@preact/signals';
import { notify } from '../ui/toasts.tsx';

interface Leader {
  id: string;
  name: string;
}

/** Whom this page follows. It outlasts their absence, so that a reload or an outage does not end it. */
export class Following {
  private readonly chosen = signal<Leader | undefined>(undefined);
  /** The one followed, while they are here. Back from a closed tab they have a new seat, and only their name. */
  readonly present = computed((): Leader | undefined => {
    const chosen = this.chosen.value;
    const others = this.everyone.value.filter(({ self }) => !self);
    return others.find(({ id }) => id === chosen?.id) ?? others.find(({ name }) => name === chosen?.name);
  });
  readonly id = computed(() => this.present.value?.id);
  readonly leader = computed(() => this.present.value ?? this.chosen.value);

  constructor(private readonly everyone: ReadonlySignal<(Leader & { self: boolean })[]>) {}

  set(leader: Leader | undefined): void {
    this.chosen.value = leader;
  }

  /** For a move of one's own, by which one may not have meant to stop. */
  interrupt(): void {
    const leader = this.leader.peek();
    if (!leader) return;
    this.set(undefined);
    notify({ text: `You stopped following ${leader.name}.`, action: { label: 'Resume', run: () => this.set(leader) } });
  }
}
