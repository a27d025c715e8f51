// What happened, one event at a time: a call is a request and, later, its end, and so is a session.

import { millis } from '../format.ts';
import { isOpen } from '../state/traffic.ts';
import type { Entry, Session, Span } from '../types.ts';
import { hasOutcome } from '../ui/marks.tsx';

export type TimelineEvent = {
  /** Twice the id, and one more for an end. A session's is negative. */
  key: number;
  at: number;
  isEnd: boolean;
} & ({ entry: Entry; session?: undefined } | { entry?: undefined; session: Session });

/** Sessions' starts and ends count only within `covered`, the time for which no entry is left out. */
export function eventsOf(entries: Entry[], sessions: Session[], covered: Span): TimelineEvent[] {
  const events: TimelineEvent[] = [];
  for (const entry of entries) {
    const { id, start, durationMs } = entry;
    events.push({ key: 2 * id, at: start, entry, isEnd: false });
    if (hasOutcome(entry) && !isOpen(entry)) {
      events.push({ key: 2 * id + 1, at: start + (durationMs ?? 0), entry, isEnd: true });
    }
  }
  for (const session of sessions) {
    for (const [index, time] of [session.startedAt, session.endedAt].entries()) {
      const at = time ? millis(time) : NaN;
      if (at >= covered[0] && at <= covered[1])
        events.push({ key: index - 2 * session.id, at, session, isEnd: index > 0 });
    }
  }
  return events.sort((a, b) => a.at - b.at || a.key - b.key);
}
