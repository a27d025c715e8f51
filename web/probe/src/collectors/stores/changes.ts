// Only the page can see which parts two states share, so it finds the changes, and Oriel gets those alone.

import { isObject, own, type Private } from '../../core/safe.ts';

export interface Change {
  op: 'add' | 'remove' | 'replace';
  path: (string | number)[];
  before?: unknown;
  after?: unknown;
}

const MAX_DEPTH = 40;

export const isRecord = (value: unknown): boolean =>
  isObject(value) && [Object.prototype, null].includes(Object.getPrototypeOf(value));

/** Where two states differ, by identity. Applied in order, as a JSON Patch is, they make the second of the first. */
export function* changesOf(before: Private, after: Private, path: Change['path'] = []): Generator<Change> {
  if (Object.is(before, after)) return;
  const inside = (key: string | number) => changesOf(own(before, key), own(after, key), [...path, key]);
  const added = (key: string | number): Change => ({
    op: 'add',
    path: [...path, key],
    after: own(after, key),
  });
  const removed = (key: string | number): Change => ({
    op: 'remove',
    path: [...path, key],
    before: own(before, key),
  });
  const isOpen = path.length < MAX_DEPTH;
  if (isOpen && Array.isArray(before) && Array.isArray(after)) {
    // Items that only moved up or down are no change.
    let [old, now] = [before.length, after.length];
    while (old && now && before[old - 1] === after[now - 1]) [old, now] = [old - 1, now - 1];
    for (let at = 0; at < Math.min(old, now); at++) if (before[at] !== after[at]) yield* inside(at);
    for (let at = old; at < now; at++) yield added(at);
    for (let at = old - 1; at >= now; at--) yield removed(at);
  } else if (isOpen && isRecord(before) && isRecord(after)) {
    for (const key of Object.keys(before)) {
      if (!Object.hasOwn(after, key)) yield removed(key);
      else if (own(before, key) !== own(after, key)) yield* inside(key);
    }
    for (const key of Object.keys(after)) if (!Object.hasOwn(before, key)) yield added(key);
  } else yield { op: 'replace', path, before, after };
}
