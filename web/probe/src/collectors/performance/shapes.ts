// Tells a value that was changed in place, and a new one that equals the old, without running a getter.

import { isObject, own } from '../../core/safe.ts';
import { isPlainData } from '../components.ts';

const MAX_LEAVES = 500;
const MAX_DEPTH = 4;

/** The keys and leaves of plain data, in order. What lies past the limits counts by identity. */
export function shapeOf(root: unknown): unknown[] {
  const leaves: unknown[] = [];
  const visit = (value: unknown, depth: number): void => {
    if (value instanceof Date) return void leaves.push(+value);
    if (typeof value !== 'object' || !value || !isPlainData(value) || depth > MAX_DEPTH)
      return void leaves.push(value);
    const keys = Array.isArray(value) ? undefined : Object.keys(value);
    const size = (keys ?? (value as unknown[])).length;
    leaves.push(size);
    for (let at = 0; at < size; at++) {
      if (leaves.length > MAX_LEAVES) return void leaves.push(value);
      if (keys) leaves.push(keys[at]);
      visit(own(value, keys?.[at] ?? at), depth + 1);
    }
  };
  visit(root, 0);
  return leaves;
}

export const isSameList = (a: unknown[], b: unknown[], isSame = Object.is): boolean =>
  a.length === b.length && a.every((item, at) => isSame(item, b[at]));

export const isData = (value: unknown): boolean => isObject(value) && typeof value !== 'function';
