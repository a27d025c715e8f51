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

const CALLS = Number(process.env.BENCH_CALLS ?? 20_000);
const WARM_UP_CALLS = CALLS / 4;
// The routes take turns, so that a busy moment falls on all of them. A turn spans several of the recorder's commits.
const CALLS_PER_TURN = 250;
const SDKS = { v1: [ClientV1, StdioV1], v2: [ClientV2, StdioV2] };

async function timeCalls(client, count) {
  const times = [];
  for (let call = 0; call < count; call++) {
    const began = performance.now();
    await client.callTool({ name: 'echo', arguments: { text: `call ${call}` } });
    times.push((performance.now() - began) * 1000);
  }
  return times;
}

async function measure(box, TransportInterceptor, [Client, Stdio]) {
  let heard = 0;
  const wrappers = {
    direct: (transport) => transport,
    intercepted: (transport) => new TransportInterceptor(transport),
    'with a listener': (transport) => new TransportInterceptor(transport).on('tool:end', () => heard++),
  };
  const routes = [];
  for (const [name, wrap] of Object.entries(wrappers)) {
    const [command, ...args] = servers.kitchen;
    const route = { name, transport: wrap(new Stdio({ command, args, env: box.env })), times: [] };
    route.client = new Client({ name: 'bench', version: '1' });
    await route.client.connect(route.transport);
    await timeCalls(route.client, WARM_UP_CALLS);
    routes.push(route);
  }
  while (routes[0].times.length < CALLS) {
    for (const { client, transport, times } of routes) {
      times.push(...(await timeCalls(client, CALLS_PER_TURN)));
      // The recorder's work for one route must not slow the next.
      await transport.flush?.();
    }
  }
  const made = Math.ceil(WARM_UP_CALLS) + routes[0].times.length;
  for (const { client, transport } of routes) {
    await client.close();
    // One more call is the handshake.
    if (transport.getSession) assert.equal((await transport.getSession()).calls, made + 1);
  }
  assert.equal(heard, made);
  return routes;
}

await withSandbox(async (box) => {
  await installOriel(box);
  Object.assign(process.env, box.env);
  const { TransportInterceptor } = await import(pathToFileURL(box.path('node_modules/oriel/dist/index.js')));
  const rows = [['', 'p50', 'p95', 'mean', 'added to p50']];
  const targets = [];
  for (const [sdk, classes] of Object.entries(SDKS)) {
    const routes = await measure(box, TransportInterceptor, classes);
    for (const { name, times } of routes) {
      const added = (median(times) / median(routes[0].times) - 1) * 100;
      const mean = times.reduce((sum, time) => sum + time) / times.length;
      const figures = [median(times), quantile(times, 0.95), mean].map((time) => figure(time, ' µs'));
      rows.push([`SDK ${sdk}, ${name}`, ...figures, name === 'direct' ? '' : figure(added, '%')]);
      if (name !== 'direct')
        targets.push({ name: `SDK ${sdk}, ${name}`, value: added, unit: '%', atMost: 10 });
    }
  }
  printTable(rows);
  printTargets(targets);
});
