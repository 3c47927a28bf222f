import { isManifest, programsOf, readWorkspace, type Workspace } from '@crabrix/project/cargo';
import { type Signal, useSignal } from '@preact/signals';
import { useEffect } from 'preact/hooks';
import type { Session } from '../../room/session.ts';
import { report } from '../../ui/toasts.tsx';
import type { Runner } from '../runner.ts';

function useWorkspace(session: Session): Workspace | undefined {
  const workspace = useSignal<Workspace | undefined>(undefined);
  const view = session.view.value;
  const manifests = view.files.filter(({ path, binary }) => isManifest(path) && !binary);
  useEffect(() => {
    let isCurrent = true;
    const read = (path: string): string => manifests.find((file) => file.path === path)?.text ?? '';
    session.room.load(manifests).then(() => {
      if (isCurrent) workspace.value = readWorkspace({ paths: view.files.map(({ path }) => path), read });
    }, report);
    return () => {
      isCurrent = false;
    };
  }, [session.outline.value, manifests.map(({ hash }) => hash).join()]);
  return workspace.value;
}

interface ChoiceProps {
  label: string;
  chosen: Signal<string>;
  /** What the empty value stands for. */
  usual: string;
  values: string[];
  changed?(): void;
}

function Choice({ label, chosen, usual, values, changed }: ChoiceProps) {
  if (values.length < 2 && !chosen.value) return null;
  return (
    <label class="field">
      {label}
      <select
        value={chosen.value}
        onChange={({ currentTarget }) => {
          chosen.value = currentTarget.value;
          changed?.();
        }}
      >
        <option value="">{usual}</option>
        {[...new Set([...values, chosen.value])].filter(Boolean).map((value) => (
          <option key={value}>{value}</option>
        ))}
      </select>
    </label>
  );
}

function Words({ label, text, example }: { label: string; text: Signal<string>; example: string }) {
  return (
    <label class="field">
      {label}
      <input
        value={text}
        placeholder={example}
        autocomplete="off"
        autocapitalize="off"
        spellcheck={false}
        onInput={({ currentTarget }) => {
          text.value = currentTarget.value;
        }}
      />
    </label>
  );
}

export function Options({ runner: { session, choices } }: { runner: Runner }) {
  const members = useWorkspace(session)?.members ?? [];
  const packages = members.filter(({ name }) => !choices.package.value || name === choices.package.value);
  const features = packages.flatMap((each) => Object.keys(each.features)).filter((name) => name !== 'default');
  const forgetProgram = (): void => {
    choices.program.value = '';
  };
  return (
    <section class="run-options" aria-label="Options for your next run">
      <Choice
        label="Package"
        chosen={choices.package}
        usual="Default"
        values={members.map(({ name }) => name)}
        changed={forgetProgram}
      />
      <Choice
        label="Program"
        chosen={choices.program}
        usual="Default"
        values={programsOf(packages).map(({ target }) => `${target.kind} ${target.name}`)}
      />
      <Words label="Arguments" text={choices.arguments} example='--name "Ferris the crab"' />
      {(features.length > 0 || choices.features.value) && (
        <Words label="Features" text={choices.features} example={features.slice(0, 3).join(' ')} />
      )}
      <label class="switch">
        <input
          type="checkbox"
          checked={choices.release}
          onChange={({ currentTarget }) => {
            choices.release.value = currentTarget.checked;
          }}
        />
        Release build
      </label>
    </section>
  );
}
