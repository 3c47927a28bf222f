import { Keeper, type KeeperTask } from './keeper.ts';

// The relay sends the task, and after that a message whenever it wants the address checked.
process.once('message', (task: KeeperTask) => {
  const keeper = new Keeper(task, (report) => process.send?.(report, () => {}));
  process.on('message', () => keeper.check());
  for (const event of ['disconnect', 'SIGTERM', 'SIGINT']) process.on(event, () => keeper.stop());
});
