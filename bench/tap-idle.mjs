// Whether the tap sleeps while the wire is idle, with a call in flight. Reads /proc, so it needs Linux.

import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { ask, initialize, tapPuppet, toolCall } from '../tests/support/rpc.mjs';
import { withSandbox } from '../tests/support/sandbox.mjs';
import { printTargets } from './support/report.mjs';

const SETTLE_MS = 2000;
const IDLE_SECONDS = 10;

/** Over all threads: nanoseconds on a CPU, and the times that they were given one. */
function usage(pids) {
  const threads = pids.flatMap((pid) =>
    readdirSync(`/proc/${pid}/task`).map((thread) =>
      readFileSync(`/proc/${pid}/task/${thread}/schedstat`, 'utf8').split(' ').map(Number),
    ),
  );
  const total = (column) => threads.reduce((sum, thread) => sum + thread[column], 0);
  if (!total(2)) throw new Error('this kernel keeps no scheduler statistics');
  return { ns: total(0), wakeUps: total(2) };
}

await withSandbox(async (box) => {
  const tap = await tapPuppet(box);
  await ask(tap, initialize());
  tap.write(toolCall(1, 'hold'));
  await sleep(SETTLE_MS);
  const pids = tap.tree.map(({ pid }) => pid).filter((pid) => pid !== tap.serverPid);
  const before = usage(pids);
  await sleep(IDLE_SECONDS * 1000);
  const after = usage(pids);
  printTargets([
    {
      name: `CPU time in ${IDLE_SECONDS} idle seconds`,
      value: (after.ns - before.ns) / 1e6,
      unit: ' ms',
      atMost: 1,
    },
    { name: 'wake-ups in that time', value: after.wakeUps - before.wakeUps, atMost: 0 },
  ]);
});
