import { collectFiles, type Selection } from '@crabrix/project/folder';
import type { Limits } from '@crabrix/protocol';
import type { TransferProgress } from '@crabrix/room';
import { signal } from '@preact/signals';
import { inOneLine } from '../explanation.ts';
import { ChoiceDialog } from '../files/adding/choice.tsx';
import type { Picked } from '../files/adding/picked.ts';
import { readPicked } from '../files/adding/read.ts';
import { showDialog } from '../ui/dialog.tsx';
import { startOnTerms, Terms } from './terms.tsx';

/** Reads what was picked, and shows it. Nothing is sent until the person agrees. */
export async function startFromFiles(picked: Picked, limits: Limits): Promise<void> {
  const { folder, selection } = await readPicked(picked, limits);
  const progress = signal<TransferProgress | undefined>(undefined);
  const warnings = (chosen: Selection): string[] => {
    try {
      return collectFiles(chosen, { limits }).warnings;
    } catch (error) {
      return [inOneLine(error)];
    }
  };
  const submit = async (chosen: Selection, signal: AbortSignal): Promise<void> => {
    const { files, entryFile, edition, name = folder ?? 'Untitled' } = collectFiles(chosen, { limits });
    const project = { name, files, entryFile: entryFile ?? undefined, edition };
    await startOnTerms({ project, signal, onProgress: (now) => (progress.value = now) });
  };
  const title = `Start a room from ${folder ? `“${folder}”` : 'your files'}`;
  showDialog(
    <ChoiceDialog title={title} verb="Start room" {...{ selection, warnings, submit, progress }}>
      <Terms limits={limits} />
    </ChoiceDialog>,
  );
}
