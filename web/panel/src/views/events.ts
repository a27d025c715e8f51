// Entries as what crossed the wire, one event at a time: a call is a request and, later, its end.

import { isOpen } from '../state/traffic.ts';
import type { Entry } from '../types.ts';
import { hasOutcome } from '../ui/marks.tsx';

export interface WireEvent {
  /** Twice the entry's id, and one more for its end. */
  key: number;
  at: number;
  entry: Entry;
  isEnd: boolean;
}

export function eventsOf(entries: Entry[]): WireEvent[] {
  const events: WireEvent[] = [];
  for (const entry of entries) {
    const { id, start, durationMs } = entry;
    events.push({ key: 2 * id, at: start, entry, isEnd: false });
    if (hasOutcome(entry) && !isOpen(entry)) {
      events.push({ key: 2 * id + 1, at: start + (durationMs ?? 0), entry, isEnd: true });
    }
  }
  return events.sort((a, b) => a.at - b.at || a.key - b.key);
}
