import { setTimeout as sleep } from 'node:timers/promises';

/** Polls until `probe` gives a truthy value, and returns it. `what` (text, or a function) names it on failure. */
export async function until(what, probe, { timeoutMs = 30_000, everyMs = 25 } = {}) {
  const deadline = performance.now() + timeoutMs;
  for (;;) {
    const late = performance.now() > deadline;
    const value = await probe();
    if (value) return value;
    if (late) throw new Error(`waited ${timeoutMs} ms for ${typeof what === 'function' ? what() : what}`);
    await sleep(everyMs);
  }
}
