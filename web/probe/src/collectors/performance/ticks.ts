// Times each change-detection cycle, and notes the slow ones.

import { APPLICATION, onService } from '../../core/boot.ts';
import { Log } from '../../core/log.ts';
import { around, now, type Private } from '../../core/safe.ts';
import { settings } from '../../core/settings.ts';
import { type Cause, causeOfTick, forgetCause } from './causes.ts';
import { round } from './hooks.ts';
import { noteRender } from './startup.ts';

export interface Cycle {
  id: number;
  cause: string;
  start: number;
  /** By the clock of the other logs, from which `start` drifts. */
  began: number;
  ms: number;
  checked?: number;
  changed?: number;
  /** Name, kind, component id, depth, start within the cycle, length, and length without those inside. */
  frames?: [string, string, string | undefined, number, number, number, number][];
  omittedFrames?: number;
}

export const slowCycles = new Log<Cycle>('changeDetection', 'cdCycles');

/** Set while change detection is being recorded. */
export const recording: { begin?: (app: Private) => void; end?: (cycle: Cycle, cause: Cause) => void } = {};
let count = 0;

export function noteCycle(cause: string, start: number, ms: number): Cycle {
  const cycle = { id: ++count, cause, start, began: Math.round(Date.now() - (now() - start)), ms: round(ms) };
  if (cycle.ms >= settings.limits.cdSlowMs) slowCycles.add({ ...cycle });
  return cycle;
}

onService(APPLICATION, (app) => {
  let depth = 0;
  let start = 0;
  let cause: Cause;
  // A tick inside another counts as part of it.
  const begin = () => {
    if (depth++) return;
    cause = causeOfTick(app);
    recording.begin?.(app);
    start = now();
  };
  const end = () => {
    if (--depth) return;
    const ms = now() - start;
    forgetCause();
    noteRender(app);
    if (recording.end || ms >= settings.limits.cdSlowMs) {
      const cycle = noteCycle(cause.cause, start, ms);
      recording.end?.(cycle, cause);
    } else count++;
  };
  around(app, '_tick' in app ? '_tick' : 'tick', begin, end);
});
