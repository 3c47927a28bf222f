import * as z from 'zod/mini';

export const text = (max: number) => z.string().check(z.maxLength(max));
export const count = z.int().check(z.gte(0));
export const list = <Item extends z.ZodMiniType>(item: Item, max: number) => z.array(item).check(z.maxLength(max));
