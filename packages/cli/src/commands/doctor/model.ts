import { endpointOf, ModelClient, ModelFailure } from '@crabrix/agent';
import type { EndpointOptions } from '../agent/options.ts';
import type { Check } from './check.ts';

const SILENCE_MS = 10_000;
const LISTED = 40;

const ADDRESS_ACTION = 'Check that the server is running, and that --base-url is its API, which mostly ends in /v1.';

/** Lists the provider's models, which costs no tokens and sends no source. */
export async function checkModel({ model, baseUrl }: EndpointOptions): Promise<Check> {
  const endpoint = endpointOf(baseUrl, process.env.OPENAI_API_KEY);
  const { host } = endpoint.url;
  const client = new ModelClient(endpoint, SILENCE_MS);
  try {
    const models = await client.models();
    const more = models.length > LISTED ? `, and ${models.length - LISTED} more (--json has all)` : '';
    const detail = `${host} offers ${models.slice(0, LISTED).join(', ') || 'no model'}${more}`;
    // Ollama adds a tag to a name that has none.
    const isListed = model ? models.includes(model) || models.includes(`${model}:latest`) : models.length > 0;
    if (isListed) return { name: 'model', state: 'ok', detail, models };
    const action = `It does not list ${model || 'any'}. Give --model one that it has, unless it takes any name, as llama.cpp does.`;
    return { name: 'model', state: 'warning', detail, models, action };
  } catch (error) {
    if (!(error instanceof ModelFailure)) throw error;
    const [detail, action] =
      error.kind === 'key'
        ? [`${host} ${endpoint.key ? 'refused the key' : 'needs a key'}`, 'Put a key for it in OPENAI_API_KEY.']
        : [`${host} gave no list of models`, ADDRESS_ACTION];
    return { name: 'model', state: 'failed', detail: `${detail} (${error.detail})`, action };
  } finally {
    await client.close();
  }
}
