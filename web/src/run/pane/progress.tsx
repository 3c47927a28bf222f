import type { BuildProgress, Download } from '@crabrix/runtime';
import { size } from '../../wording.ts';

const STEPS: Record<Download['step'], string> = {
  fetching: 'The relay is fetching the Rust toolchain',
  downloading: 'Loading the Rust toolchain',
  starting: 'Starting the compiler',
};

function Bar({ label, value, max }: { label: string; value: number; max: number }) {
  return max > 0 ? <progress aria-label={label} value={value} max={max} /> : <progress aria-label={label} />;
}

export function Downloading({ step, loaded, total }: Download) {
  const max = step === 'starting' ? 0 : total;
  return (
    <div class="download">
      {STEPS[step]}…<Bar label="Toolchain" value={loaded} max={max} />
      <span class="muted">
        {max > 0 && `${size(loaded)} of ${size(total)}. `}
        It is kept for next time, and you can go on editing.
      </span>
    </div>
  );
}

export function Building({ step, done, total, name }: BuildProgress) {
  return (
    <div class="download">
      {step === 'fetching' ? 'Fetching' : 'Compiling'} {name || 'crates'}…
      <Bar label="Crates" value={done} max={total} />
      {total > 0 && (
        <span class="muted">
          {done} of {total}
        </span>
      )}
    </div>
  );
}
