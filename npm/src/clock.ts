// Time that a test's fake timers leave alone.

import { performance } from 'node:perf_hooks';

/** More than the two clocks' rounding, and less than a suspend or a change of the system's time. */
const MAX_DRIFT_MS = 100;

const wallClock = Date.now;
let origin = performance.timeOrigin;

/** Microseconds since 1970. */
export function now(): number {
  const [elapsed, wall] = [performance.now(), wallClock()];
  if (Math.abs(origin + elapsed - wall) > MAX_DRIFT_MS) origin = wall - elapsed;
  return Math.round((origin + elapsed) * 1000);
}
