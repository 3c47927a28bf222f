import { createContext, Script } from 'node:vm';

let call: Script | undefined;
let context: { task?(): void } | undefined;

/** Says whether the task finished. Nothing else in Node can stop a regular expression that has started. */
export function finishesWithin(ms: number, task: () => void): boolean {
  call ??= new Script('task()');
  context ??= createContext({});
  context.task = task;
  try {
    call.runInContext(context, { timeout: ms });
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
    return false;
  } finally {
    context.task = undefined;
  }
}
