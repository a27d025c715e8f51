// What the browser measures of loading, responding and shifting.

import { type Private, quietly } from '../../core/safe.ts';
import { elementText } from '../timeline/inputs.ts';
import { round } from './hooks.ts';
import { firstPaint } from './startup.ts';

export interface Culprit {
  ref?: WeakRef<Element>;
  element?: string;
}

const KEPT = 10;
const LONG_TASK_MS = 50;
/** Shifts count together while each is this close to the last, for this long at most. */
const [SHIFT_GAP_MS, SHIFT_WINDOW_MS] = [1000, 5000];
const flushes: (() => void)[] = [];
const unsupported: string[] = [];
let largestPaint: (Culprit & { value: number }) | undefined;
let shifts = { value: 0, first: 0, last: -Infinity, largest: 0, culprit: {} as Culprit };
let worstShifts = shifts;
let interactions: (Culprit & {
  id: number;
  type: string;
  ms: number;
  delayMs: number;
  handlersMs: number;
})[] = [];

const longTasks = { count: 0, blockingMs: 0, longest: [] as { startMs: number; ms: number }[] };

function culpritOf(node?: Node | null): Culprit {
  const element = node instanceof Element ? node : node?.parentElement;
  return element ? { ref: new WeakRef(element), element: elementText(element) } : {};
}

const longest = <T extends { ms: number }>(all: T[]): T[] => all.sort((a, b) => b.ms - a.ms).slice(0, KEPT);

function observe(type: string, note: (entry: Private) => void): void {
  const take = (entries: PerformanceEntry[]) => quietly(() => entries.forEach(note));
  if (!quietly(() => PerformanceObserver.supportedEntryTypes.includes(type)))
    return void unsupported.push(type);
  const observer = new PerformanceObserver((list) => take(list.getEntries()));
  observer.observe({ type, buffered: true, durationThreshold: 16 } as PerformanceObserverInit);
  flushes.push(() => take(observer.takeRecords()));
}

observe('largest-contentful-paint', ({ startTime, element }) => {
  largestPaint = { value: startTime, ...culpritOf(element) };
});

observe('layout-shift', ({ hadRecentInput, startTime, value, sources }) => {
  if (hadRecentInput) return;
  if (startTime - shifts.last >= SHIFT_GAP_MS || startTime - shifts.first >= SHIFT_WINDOW_MS)
    shifts = { value: 0, first: startTime, last: startTime, largest: 0, culprit: {} };
  shifts.value += value;
  shifts.last = startTime;
  if (value > shifts.largest) Object.assign(shifts, { largest: value, culprit: culpritOf(sources[0]?.node) });
  if (shifts.value > worstShifts.value) worstShifts = shifts;
});

// The first input is reported however quick it was.
for (const entryType of ['event', 'first-input']) {
  observe(
    entryType,
    ({ interactionId: id, name, duration, startTime, processingStart, processingEnd, target }) => {
      if (!id) return;
      const [delayMs, handlersMs] = [
        round(processingStart - startTime),
        round(processingEnd - processingStart),
      ];
      const known = interactions.find((it) => it.id === id);
      // Of one interaction's events, the one whose handlers took longest stands for it.
      const named = known && known.handlersMs >= handlersMs ? known : { type: name, delayMs, handlersMs };
      const culprit = known?.element ? known : culpritOf(target);
      const merged = { ...culprit, ...named, id, ms: Math.max(duration, known?.ms ?? 0) };
      interactions = longest([...interactions.filter((it) => it !== known), merged]);
    },
  );
}

observe('longtask', ({ startTime, duration }) => {
  longTasks.count++;
  if (startTime >= (firstPaint() ?? Infinity)) longTasks.blockingMs += duration - LONG_TASK_MS;
  longTasks.longest = longest([...longTasks.longest, { startMs: round(startTime), ms: duration }]);
});

export function measured() {
  for (const flush of flushes) flush();
  return { unsupported, largestPaint, worstShifts, interactions, longTasks };
}
