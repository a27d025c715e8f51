// Time that a test's fake timers leave alone.

import { performance } from 'node:perf_hooks';

/** More than the two clocks' rounding, and less than a suspend or a change of the system's time. */
const MAX_DRIFT_MS = 100;

const wallClock = Date.now;
let origin = performance.timeOrigin;

/** Turns a reading of `performance.now()` from the last moment into microseconds since 1970. */
export function timeOf(elapsed: number): number {
  const actual = wallClock() - performance.now();
  if (Math.abs(origin - actual) > MAX_DRIFT_MS) origin = actual;
  return Math.round((origin + elapsed) * 1000);
}

export function now(): number {
  return timeOf(performance.now());
}
