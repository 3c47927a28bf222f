import { fileAt } from '@crabrix/project';
import { type Player, startScene } from '../simulation/scene.ts';
import { linksOf } from '../simulation/world.ts';
import { madeUpTree } from './tree.ts';

export const TREE = madeUpTree(200);

/** Ada has shared a tree that is too large to be fetched on entering. */
export async function startTree(files: Record<string, any> = TREE, options = {}) {
  const scene = await startScene(options);
  const { ada, time } = scene;
  await time.finish(ada.room.rights.end());
  ada.room = (await time.finish(ada.machine.create({ project: { name: 'Tree', files } }))).room;
  Object.assign(scene.links, linksOf(ada.room));
  const usage = async () => (await time.finish(scene.world.relay!.store.usage())).bytes;
  return { ...scene, usage };
}

export const fileOf = ({ room }: Player, path: string) => fileAt(room.view(), path)!;
