// What `TransportInterceptor` adds to the SDK's own stdio round trip. BENCH_CALLS sets the calls of each route.

import assert from 'node:assert/strict';
import { pathToFileURL } from 'node:url';
import { Client as ClientV2 } from '@modelcontextprotocol/client';
import { StdioClientTransport as StdioV2 } from '@modelcontextprotocol/client/stdio';
import { Client as ClientV1 } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport as StdioV1 } from '@modelcontextprotocol/sdk/client/stdio.js';
import { installOriel } from '../tests/support/npm.mjs';
import { withSandbox } from '../tests/support/sandbox.mjs';
import { servers } from '../tests/support/servers.mjs';
import { figure, median, printTable, printTargets, quantile } from './support/report.mjs';

const CALLS = Number(process.env.BENCH_CALLS ?? 30_000);
// The routes take turns, so that a busy moment falls on all of them. A turn spans many of the recorder's commits.
const CALLS_PER_TURN = 1000;
const WARM_UP_TURNS = 2;
const SDKS = { v1: [ClientV1, StdioV1], v2: [ClientV2, StdioV2] };

async function timeCalls(client) {
  const times = [];
  for (let call = 0; call < CALLS_PER_TURN; call++) {
    const began = performance.now();
    await client.callTool({ name: 'echo', arguments: { text: `call ${call}` } });
    times.push((performance.now() - began) * 1000);
  }
  return times;
}

/** Two processes of one server differ by more than the target, so all routes share one connection. */
async function measure(box, TransportInterceptor, [Client, Stdio]) {
  const [command, ...args] = servers.kitchen;
  const direct = new Stdio({ command, args, env: box.env });
  let heard = 0;
  const routes = Object.entries({
    direct,
    intercepted: new TransportInterceptor(direct),
    'with a listener': new TransportInterceptor(direct).on('tool:end', () => heard++),
  }).map(([name, transport]) => ({ name, transport, turns: [] }));
  const client = new Client({ name: 'bench', version: '1' });
  await client.connect(direct);
  const { onmessage } = direct;

  const turns = WARM_UP_TURNS + Math.ceil(CALLS / CALLS_PER_TURN);
  for (let turn = 0; turn < turns; turn++) {
    for (const route of routes) {
      client._transport = Object.assign(route.transport, { onmessage });
      const times = await timeCalls(client);
      if (turn >= WARM_UP_TURNS) route.turns.push(times);
      // The recorder's work for one route must not slow the next.
      await route.transport.flush?.();
    }
  }
  for (const { transport } of routes.slice(1)) {
    const { calls, frames } = await transport.getSession();
    assert.deepEqual([calls, frames], [turns * CALLS_PER_TURN, 2 * turns * CALLS_PER_TURN]);
  }
  assert.equal(heard, turns * CALLS_PER_TURN);
  await client.close();
  return routes;
}

await withSandbox(async (box) => {
  await installOriel(box);
  Object.assign(process.env, box.env);
  const { TransportInterceptor } = await import(pathToFileURL(box.path('node_modules/oriel/dist/index.js')));
  const rows = [['', 'p50', 'p95', 'mean']];
  const targets = [];
  for (const [sdk, classes] of Object.entries(SDKS)) {
    const routes = await measure(box, TransportInterceptor, classes);
    for (const route of routes) {
      const [name, times] = [`SDK ${sdk}, ${route.name}`, route.turns.flat()];
      const mean = times.reduce((sum, time) => sum + time) / times.length;
      rows.push([name, ...[median(times), quantile(times, 0.95), mean].map((time) => figure(time, ' µs'))]);
      if (route === routes[0]) continue;
      const ratios = route.turns.map((turn, index) => median(turn) / median(routes[0].turns[index]));
      targets.push({
        name: `${name}: added to p50`,
        value: (median(ratios) - 1) * 100,
        unit: '%',
        atMost: 10,
      });
    }
  }
  printTable(rows);
  printTargets(targets);
});
