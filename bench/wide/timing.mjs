// Takes and keeps the timings of `wide`.

import { withSandbox } from '../../tests/support/sandbox.mjs';
import { figure } from '../support/report.mjs';

const MAX_RUNS = 7;
const BUDGET_MS = 40;
/** A first run that is quicker than this may have been spent filling caches. */
const SECOND_RUN_MS = 250;
const ONLY = process.env.BENCH_ONLY?.split('/').map((piece) => new RegExp(piece)) ?? [];

/** By name. Each has `small` and `large` in milliseconds, and `floor` and `floorMs` for the large size. */
export const timings = new Map();

export const isWanted = (...names) => names.every((name, index) => ONLY[index]?.test(name) ?? true);

/** Work that keeps its own time returns this. */
export class Took {
  constructor(ms) {
    this.ms = ms;
  }
}

/** The fastest of a few runs, in milliseconds. What `before` gives is passed to `run`, and is not timed. */
export async function fastest(run, before) {
  const times = [];
  const began = performance.now();
  const hasRoom = () => performance.now() - began < (times.length < 2 ? SECOND_RUN_MS : BUDGET_MS);
  while (times.length < MAX_RUNS && hasRoom()) {
    const prepared = await before?.();
    const start = performance.now();
    const outcome = await run(prepared);
    times.push(outcome instanceof Took ? outcome.ms : performance.now() - start);
  }
  return Math.min(...times);
}

/** A floor, measured when it is first needed. */
export function floorOf(name, run) {
  let ms;
  return { name, ms: () => (ms ??= fastest(run)) };
}

/**
 * Runs `use(box, scale, time)` at both sizes, each in a sandbox. `time(feature, via, floors, run, options)` takes
 * one timing, against the sum of `floors`. The options are `before`, and the targets `maxGap` and `maxMs`.
 */
export async function atBothSizes(part, input, use) {
  if (!isWanted(part, input)) return;
  for (const [size, scale] of Object.entries({ small: 1, large: 10 })) {
    async function time(feature, via, floors, run, { before, ...targets } = {}) {
      if (!isWanted(part, input, feature, via)) return;
      const key = [input, feature, via].join('/');
      const timing = timings.get(key) ?? { feature, via, input, ...targets };
      timings.set(key, timing);
      timing.floor = floors.map(({ name }) => name).join(' + ');
      try {
        timing[size] = await fastest(run, before);
        timing.floorMs = 0;
        if (size === 'large') for (const floor of floors) timing.floorMs += await floor.ms();
      } catch (error) {
        timing.error = error.message;
      }
      if (process.env.BENCH_ALL)
        console.error(`${key}, ${size}: ${timing.error ?? figure(timing[size], ' ms')}`);
    }
    await withSandbox((box) => use(box, scale, time));
  }
}
