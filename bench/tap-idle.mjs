// Whether the tap sleeps while the wire is idle, with a call in flight. Reads /proc, so it needs Linux.

import { setTimeout as sleep } from 'node:timers/promises';
import { ask, initialize, tapPuppet, toolCall } from '../tests/support/rpc.mjs';
import { withSandbox } from '../tests/support/sandbox.mjs';
import { printTargets } from './support/report.mjs';
import { usage } from './support/usage.mjs';

const SETTLE_MS = 2000;
const IDLE_SECONDS = 10;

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
