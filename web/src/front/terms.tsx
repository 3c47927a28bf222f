import { CrabrixError, type Limits } from '@crabrix/protocol';
import { signal } from '@preact/signals';
import { Explained } from '../explanation.ts';
import { type Founding, startRoom } from '../navigation.ts';
import { lifetime } from '../wording.ts';

const LIFETIMES = [15, 60, 4 * 60, 24 * 60];

const minutes = signal<number | undefined>(undefined);
/** Undefined until the relay has asked for one. It is never stored. */
const createToken = signal<string | undefined>(undefined);

/** Starts a room on the terms last chosen. */
export async function startOnTerms(founding: Omit<Founding, 'lifetimeMinutes' | 'createToken'>): Promise<void> {
  const token = createToken.value;
  try {
    await startRoom({ ...founding, lifetimeMinutes: minutes.value, createToken: token });
  } catch (error) {
    if (CrabrixError.from(error).details?.reason !== 'create-token') throw error;
    createToken.value ??= '';
    throw token ? new Explained('The relay did not accept that create token.', 'Check it with its operator.') : error;
  }
}

export function Terms({ limits }: { limits: Limits }) {
  const allowed = (choice: number): number =>
    Math.min(limits.maxLifetimeMinutes, Math.max(limits.minLifetimeMinutes, choice));
  const choices = [...new Set([...LIFETIMES, limits.defaultLifetimeMinutes].map(allowed))].sort((a, b) => a - b);
  return (
    <>
      <label class="field inline">
        Room lasts
        <select
          value={minutes.value ?? allowed(limits.defaultLifetimeMinutes)}
          onChange={({ currentTarget }) => {
            minutes.value = Number(currentTarget.value);
          }}
        >
          {choices.map((choice) => (
            <option key={choice} value={choice}>
              {lifetime(choice)}
            </option>
          ))}
        </select>
      </label>
      {createToken.value !== undefined && (
        <label class="field token">
          Create token
          <input
            type="password"
            autocomplete="off"
            value={createToken.value}
            onInput={({ currentTarget }) => {
              createToken.value = currentTarget.value.trim();
            }}
          />
        </label>
      )}
    </>
  );
}
