import type { Chunk, Job } from '@crabrix/runtime';
import { signal } from '@preact/signals';

export interface Line {
  stream: Chunk['stream'] | 'typed';
  text: string;
}

/** What this person types to one job. A terminal would echo it, so the transcript does. */
export class Typing {
  readonly isClosed = signal(false);
  /** Each with how much had been printed by then. */
  private readonly echoes = signal<{ after: number; text: string }[]>([]);

  constructor(private readonly job: Job) {}

  async send(text: string, close: boolean): Promise<void> {
    const after = this.job.stdout.length + this.job.stderr.length;
    await this.job.input(text, close);
    this.echoes.value = [...this.echoes.value, { after, text }];
    if (close) this.isClosed.value = true;
  }

  /** The output, with what was typed in its place. */
  get transcript(): Line[] {
    const waiting = [...this.echoes.value];
    const lines: Line[] = [];
    let printed = 0;
    for (const { stream, text } of this.job.output) {
      let from = 0;
      for (let echo = waiting[0]; echo && echo.after < printed + text.length; echo = waiting[0]) {
        lines.push({ stream, text: text.slice(from, echo.after - printed) }, { stream: 'typed', text: echo.text });
        from = echo.after - printed;
        waiting.shift();
      }
      lines.push({ stream, text: text.slice(from) });
      printed += text.length;
    }
    return [...lines, ...waiting.map(({ text }): Line => ({ stream: 'typed', text }))];
  }
}
