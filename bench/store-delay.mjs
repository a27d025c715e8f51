// How long a frame takes from the client's write to the store, as another process sees it.

import { setTimeout as sleep } from 'node:timers/promises';
import { ask, initialize, tapPuppet, toolCall } from '../tests/support/rpc.mjs';
import { withSandbox } from '../tests/support/sandbox.mjs';
import { openStore, recordedCall } from '../tests/support/store.mjs';
import { until } from '../tests/support/until.mjs';
import { figure, median, printTable, printTargets, quantile } from './support/report.mjs';

const PACES = [
  { name: 'lone calls', calls: 50, gapMs: 120 },
  { name: 'a call every 2 ms', calls: 2000, gapMs: 2 },
];

async function delays(box, { calls, gapMs }) {
  const tap = await tapPuppet(box);
  await ask(tap, initialize());
  await recordedCall(box, 'status:ok');
  const store = openStore(box, { readOnly: true });
  box.defer(() => store.close());
  // A call's row is committed together with its frame.
  const stored = store.prepare("SELECT count(*) AS calls FROM entries WHERE tool = 'echo'");

  const [sentAt, taken] = [[], []];
  const poll = setInterval(() => {
    const found = stored.get().calls;
    while (taken.length < found) taken.push(performance.now() - sentAt[taken.length]);
  }, 1);
  box.defer(() => clearInterval(poll));
  for (let id = 1; id <= calls; id++) {
    sentAt.push(performance.now());
    tap.write(toolCall(id, 'echo', { text: 'hello' }));
    await sleep(gapMs);
  }
  await until('every call to be stored', () => taken.length === calls);
  return taken;
}

const runs = [];
for (const pace of PACES) runs.push({ ...pace, ms: await withSandbox((box) => delays(box, pace)) });
printTable([
  ['frame to store', 'p50', 'p99'],
  ...runs.map(({ name, ms }) => [name, figure(median(ms), ' ms'), figure(quantile(ms, 0.99), ' ms')]),
]);
printTargets(
  runs.map(({ name, ms }) => ({ name: `slowest, ${name}`, value: Math.max(...ms), unit: ' ms', atMost: 50 })),
);
