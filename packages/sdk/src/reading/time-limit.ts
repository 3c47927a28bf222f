import { createContext, Script } from 'node:vm';

const CALL = new Script('task()');
let context: { task?(): void } | undefined;

/** Says whether the task finished. Nothing else in Node can stop a regular expression that has started. */
export function finishesWithin(ms: number, task: () => void): boolean {
  context ??= createContext({});
  context.task = task;
  try {
    CALL.runInContext(context, { timeout: ms });
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
    return false;
  } finally {
    context.task = undefined;
  }
}
