import { CrabrixError, DEFAULT_LIMITS } from '@crabrix/protocol';
import { useSignal } from '@preact/signals';
import { Bot, FolderUp, LockKeyhole, Play } from 'lucide-preact';
import { useEffect, useRef } from 'preact/hooks';
import { DeadEnd } from '../dead-end.tsx';
import { type Explanation, explain, inOneLine } from '../explanation.ts';
import { chooseFiles, droppedFiles, type Picked } from '../files/adding/picked.ts';
import { relayLimits } from '../relay.ts';
import { Problem } from '../ui/dialog.tsx';
import { Logo } from '../ui/logo.tsx';
import { count, size } from '../wording.ts';
import { EXAMPLES } from './examples.ts';
import { startOnTerms, Terms } from './terms.tsx';
import '../styles/front.css';

export function FrontPage() {
  const limits = useSignal(DEFAULT_LIMITS);
  const problem = useSignal('');
  const deadEnd = useSignal<Explanation | undefined>(undefined);
  const busy = useSignal(false);
  const dragging = useSignal(false);
  const lastWork = useRef<() => Promise<void>>(undefined);

  const fail = (error: unknown): void => {
    if (CrabrixError.from(error).details?.reason === 'join-only') deadEnd.value = explain(error);
    else problem.value = inOneLine(error);
  };
  useEffect(() => {
    relayLimits().then((given) => {
      limits.value = given;
    }, fail);
  }, []);

  const attempt = async (work: () => Promise<void>): Promise<void> => {
    if (busy.value) return;
    lastWork.current = work;
    busy.value = true;
    problem.value = '';
    await work().catch(fail);
    busy.value = false;
  };

  // Files can be picked before the relay has named its limits, and must not be judged by the usual ones.
  const startFrom = (picked: Picked): Promise<void> =>
    attempt(async () => {
      const [{ startFromFiles }, given] = await Promise.all([import('./from-files.tsx'), relayLimits()]);
      await startFromFiles(picked, given);
    });

  /** Enter in the create token's field. */
  const retry = (event: Event): void => {
    event.preventDefault();
    if (lastWork.current) void attempt(lastWork.current);
  };

  const drag = (event: DragEvent): void => {
    event.preventDefault();
    dragging.value = event.type === 'dragover';
    if (event.type === 'drop' && event.dataTransfer?.files.length) void startFrom(droppedFiles(event.dataTransfer));
  };

  if (deadEnd.value) return <DeadEnd explanation={deadEnd.value} />;
  return (
    <main class="front" onDragOver={drag} onDragLeave={drag} onDrop={drag}>
      <header>
        <Logo />
        <h1>Write Rust together</h1>
        <p class="front-intro">
          A temporary, end-to-end encrypted workspace for people and agents. No account: start a room, send the link.
        </p>
      </header>
      <section class="start" aria-labelledby="start" aria-busy={busy.value}>
        <form class="start-head" onSubmit={retry}>
          <h2 id="start">Start a room</h2>
          <Terms limits={limits.value} />
        </form>
        {busy.value && (
          <p class="note info delayed" role="status">
            Working…
          </p>
        )}
        <Problem text={problem.value} />
        <div class="examples">
          {EXAMPLES.map(({ icon: Icon, about, project }) => (
            <button key={project.name} type="button" onClick={() => attempt(() => startOnTerms({ project }))}>
              <Icon />
              <strong>{project.name}</strong>
              <span>{about}</span>
            </button>
          ))}
        </div>
        <div class={dragging.value ? 'drop-zone over' : 'drop-zone'}>
          <FolderUp />
          <p>
            <strong>Or drop files or a folder here</strong>
            <span>
              Up to {count(limits.value.maxFiles, 'file')}, {size(limits.value.maxProjectBytes)} together. You see what
              will be shared before anything is sent.
            </span>
          </p>
          <div class="actions">
            <button type="button" class="button" onClick={() => chooseFiles('files', startFrom)}>
              Choose files
            </button>
            <button type="button" class="button" onClick={() => chooseFiles('folder', startFrom)}>
              Choose a folder
            </button>
          </div>
        </div>
      </section>
      <ul class="promises">
        <li>
          <LockKeyhole />
          <strong>The key is in the link</strong>
          The relay passes on ciphertext, and erases it when the room ends.
        </li>
        <li>
          <Play />
          <strong>Runs on your device</strong>
          Run, test and debug with a real rustc in your browser.
        </li>
        <li>
          <Bot />
          <strong>Agents are welcome</strong>
          Give the link to an MCP agent, and watch it edit beside you.
        </li>
      </ul>
    </main>
  );
}
