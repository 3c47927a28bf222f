import { type Command, Option } from 'commander';
import { count } from '../../terminal/numbers.ts';

export interface EndpointOptions {
  model?: string;
  baseUrl?: string;
}

export interface ModelOptions extends EndpointOptions {
  model: string;
  maxSteps: number;
  maxTokens: number;
  contextTokens: number;
  timeout: number;
}

const MODEL_EPILOGUE = `
The key, if the provider needs one, goes in OPENAI_API_KEY. docs/agent.md has examples.`;

export function addEndpointOptions(command: Command, needsModel: boolean): Command {
  const model = new Option('--model <model>', "the provider's name for the model").env('CRABRIX_MODEL');
  const about = 'an OpenAI-compatible API (default: OpenAI if there is a key, else Ollama on this machine)';
  return command
    .addOption(model.makeOptionMandatory(needsModel))
    .addOption(new Option('--base-url <url>', about).env('OPENAI_BASE_URL'));
}

export function addModelOptions(command: Command): Command {
  return addEndpointOptions(command, true)
    .option('--max-steps <n>', 'turns of the model for one request', count, 25)
    .option('--max-tokens <n>', 'tokens in all, until it is restarted', count, 2_000_000)
    .option('--context-tokens <n>', 'tokens sent in one turn; older exchanges are left out', count, 32_000)
    .option('--timeout <seconds>', 'how long the provider may send nothing', count, 180)
    .addHelpText('after', MODEL_EPILOGUE);
}
