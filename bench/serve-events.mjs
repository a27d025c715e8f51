// How long a frame takes from the tap to a WebSocket subscriber, and what an idle server costs.
// Reads /proc, so it needs Linux.

import { setTimeout as sleep } from 'node:timers/promises';
import { ask, initialize, tapPuppet, toolCall } from '../tests/support/rpc.mjs';
import { withSandbox } from '../tests/support/sandbox.mjs';
import { startServe, subscribe } from '../tests/support/serve.mjs';
import { until } from '../tests/support/until.mjs';
import { figure, median, printTable, printTargets, quantile } from './support/report.mjs';
import { usage } from './support/usage.mjs';

const IDLE_SECONDS = 10;
const PACES = [
  { name: 'lone calls', calls: 50, gapMs: 130 },
  { name: 'a call every 2 ms', calls: 2000, gapMs: 2 },
];

async function idlePercent({ pid }) {
  await sleep(1000);
  const before = usage([pid]);
  await sleep(IDLE_SECONDS * 1000);
  return (usage([pid]).ns - before.ns) / (IDLE_SECONDS * 1e7);
}

async function delays(tap, socket, { calls, gapMs }) {
  const taken = [];
  socket.onmessage = ({ data }) => {
    const event = JSON.parse(data);
    if (event.type === 'tool:start') taken.push(performance.now() - Number(event.arguments.text));
  };
  for (let id = 1; id <= calls; id++) {
    tap.write(toolCall(id, 'echo', { text: String(performance.now()) }));
    await sleep(gapMs);
  }
  await until('every call to arrive', () => taken.length === calls);
  return taken;
}

await withSandbox(async (box) => {
  const server = await startServe(box);
  const alone = await idlePercent(server.process);
  const tap = await tapPuppet(box);
  await ask(tap, initialize());
  const { socket } = await subscribe(box, server);
  const watched = await idlePercent(server.process);
  const runs = [];
  for (const pace of PACES) runs.push({ ...pace, ms: await delays(tap, socket, pace) });

  printTable([
    ['tap to subscriber', 'p50', 'p99'],
    ...runs.map(({ name, ms }) => [name, figure(median(ms), ' ms'), figure(quantile(ms, 0.99), ' ms')]),
  ]);
  printTargets([
    ...runs.map(({ name, ms }) => ({
      name: `slowest, ${name}`,
      value: Math.max(...ms),
      unit: ' ms',
      atMost: 100,
    })),
    { name: 'idle CPU', value: alone, unit: '%', atMost: 1 },
    { name: 'idle CPU, with a subscriber and a live tap', value: watched, unit: '%', atMost: 1 },
  ]);
});
