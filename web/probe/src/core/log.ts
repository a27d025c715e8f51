// Bounded recordings.

import { type Limit, settings } from './settings.ts';

const logs: Log<object>[] = [];
let position = 0;

/** The position of the newest entry of any log. Positions are ordered across logs. */
export const lastPosition = (): number => position;

export type Entry<T> = T & { position: number; time: number };

const firsts = new WeakMap<object, Entry<object>>();

/** When an entry was added, however often it has been renewed since. */
export const firstOf = (entry: Entry<object>): Entry<object> => firsts.get(entry) ?? entry;

/** For an entry that is added after the fact: it counts as added just after `position`. */
export const backdate = (entry: object, first: Entry<object>): void => void firsts.set(entry, first);

export class Log<T extends object> {
  entries: Entry<T>[] = [];
  dropped = 0;
  /** What `clear_recordings` calls it. */
  readonly target: string;
  readonly #limit: number | Limit;
  /** For totals that are kept beside the entries. */
  onClear?: () => void;

  constructor(target: string, limit: number | Limit) {
    this.target = target;
    this.#limit = limit;
    logs.push(this);
  }

  add(facts: T): Entry<T> {
    const entry = Object.assign(facts, { position: ++position, time: Date.now() });
    this.entries.push(entry);
    const limit = typeof this.#limit === 'number' ? this.#limit : settings.limits[this.#limit];
    while (this.entries.length > limit) {
      this.entries.shift();
      this.dropped++;
    }
    return entry;
  }

  clear(): void {
    this.entries = [];
    this.dropped = 0;
    this.onClear?.();
  }

  /** Makes an entry the newest, as when it has happened again. */
  renew(entry: Entry<T>): void {
    if (!firsts.has(entry)) firsts.set(entry, { position: entry.position, time: entry.time });
    this.entries = this.entries.filter((other) => other !== entry);
    this.add(entry);
  }
}

/** Returns how many entries each target had. */
export function clearLogs(target: string): Record<string, number> {
  const erased: Record<string, number> = {};
  for (const log of logs.filter((it) => target === 'all' || it.target === target)) {
    erased[log.target] = (erased[log.target] ?? 0) + log.entries.length;
    log.clear();
  }
  return erased;
}

/** An entry as the timeline shows it. `time` is when it began, if that is not when it was logged. */
export interface Moment {
  what: string;
  time?: number;
  ms?: number;
  failed?: boolean;
  /** What the tool that explains this kind of entry takes to name it. */
  id?: string | number;
}

type Kind = 'input' | 'navigation' | 'http' | 'store' | 'form' | 'error' | 'cycle';

export const tracks: { kind: Kind; log: Log<object>; tell: (entry: never) => Moment | undefined }[] = [];

/** Puts a log's entries on the timeline, but for those that `tell` returns nothing for. */
export function track<T extends object>(
  kind: Kind,
  log: Log<T>,
  tell: (entry: Entry<T>) => Moment | undefined,
): void {
  tracks.push({ kind, log, tell });
}
