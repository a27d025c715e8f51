// Bounded recordings.

const logs: Log<object>[] = [];
let position = 0;

/** The position of the newest entry of any log. Positions are ordered across logs. */
export const lastPosition = (): number => position;

export type Entry<T> = T & { position: number; time: number };

export class Log<T extends object> {
  entries: Entry<T>[] = [];
  dropped = 0;
  /** What `clear_recordings` calls it. */
  readonly target: string;
  readonly #limit: number;

  constructor(target: string, limit: number) {
    this.target = target;
    this.#limit = limit;
    logs.push(this);
  }

  add(facts: T): Entry<T> {
    const entry = Object.assign(facts, { position: ++position, time: Date.now() });
    if (this.entries.push(entry) > this.#limit) {
      this.entries.shift();
      this.dropped++;
    }
    return entry;
  }

  /** Makes an entry the newest, as when it has happened again. */
  renew(entry: Entry<T>): void {
    this.entries = this.entries.filter((other) => other !== entry);
    this.add(entry);
  }
}

/** Returns how many entries each target had. */
export function clearLogs(target: string): Record<string, number> {
  const erased: Record<string, number> = {};
  for (const log of logs.filter((it) => target === 'all' || it.target === target)) {
    erased[log.target] = (erased[log.target] ?? 0) + log.entries.length;
    log.entries = [];
    log.dropped = 0;
  }
  return erased;
}
