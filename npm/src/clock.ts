// Time that a test's fake timers leave alone.

import { performance } from 'node:perf_hooks';

/** More than the two clocks' rounding, and less than a suspend or a change of the system's time. */
const MAX_DRIFT_MS = 100;
const CHECK_EVERY_MS = 10;

const wallClock = Date.now;
let origin = performance.timeOrigin;
let checkedAt = -Infinity;

/** In microseconds since 1970. */
export function now(): number {
  const elapsed = performance.now();
  if (elapsed - checkedAt >= CHECK_EVERY_MS) {
    const actual = wallClock() - elapsed;
    if (Math.abs(origin - actual) > MAX_DRIFT_MS) origin = actual;
    checkedAt = elapsed;
  }
  return Math.round((origin + elapsed) * 1000);
}
