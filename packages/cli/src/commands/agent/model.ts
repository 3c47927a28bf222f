import { endpointOf, Model } from '@crabrix/agent';
import { CrabrixError } from '@crabrix/protocol';
import type { ModelOptions } from './options.ts';

/** Also takes the key out of the environment, so that no program that this one starts inherits it. */
export function openModel({ baseUrl, model, maxSteps, maxTokens, contextTokens, timeout }: ModelOptions): Model {
  if (!model.trim()) {
    throw new CrabrixError('INVALID_ARGUMENT', 'No model was named.', {
      action: 'Give --model, or set CRABRIX_MODEL.',
    });
  }
  const endpoint = endpointOf(baseUrl, process.env.OPENAI_API_KEY);
  delete process.env.OPENAI_API_KEY;
  return new Model({ endpoint, model, maxSteps, maxTokens, contextTokens, timeout });
}
