// The latency that `oriel proxy` and `mcphawk proxy` add to a tool call, measured side by side.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { Agent } from 'node:http';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { MCPHAWK, NODE } from '../tests/support/paths.mjs';
import { modernCall, send, startProxy } from '../tests/support/proxy.mjs';
import { Sandbox } from '../tests/support/sandbox.mjs';
import { until } from '../tests/support/until.mjs';
import { figure, median, printTable, printTargets, quantile } from './support/report.mjs';

const WARM_UP_CALLS = 200;
// The routes take turns, so that a busy moment on the machine falls on all of them.
const ROUNDS = 10;
const CALLS_PER_ROUND = 100;
/** The tools of support/proxy-server.mjs, and what they answer with. */
const REPLIES = { json: 'JSON', sse: 'an event stream' };
const HEADERS = { 'content-type': 'application/json', accept: 'application/json, text/event-stream' };

async function startMcphawk(box, upstream) {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  box.spawn([MCPHAWK, 'proxy', '--target', upstream, '--name', 'bench', '--port', String(port)]);
  const url = `http://127.0.0.1:${port}/p/bench`;
  await until('mcphawk to listen', () => send(url, { body: modernCall(0, 'json') }).catch(() => false));
  return url;
}

let nextId = 1;

/** The milliseconds that each of `count` calls takes, one after another on one connection. */
async function time({ url, agent }, tool, count) {
  const times = [];
  while (times.length < count) {
    const body = modernCall(nextId++, tool);
    const start = performance.now();
    const { text } = await send(url, { agent, headers: HEADERS, body });
    times.push(performance.now() - start);
    assert.ok(text.includes(`"id":${body.id},`), `${url} answered: ${text}`);
  }
  return times;
}

const box = new Sandbox();
try {
  const server = box.spawn([NODE, join(import.meta.dirname, 'support/proxy-server.mjs')]);
  const [, upstream] = await server.waitFor(/^(http:\S+)\n/);
  const proxy = await startProxy(box, upstream);
  const urls = { direct: upstream, oriel: proxy.url, mcphawk: await startMcphawk(box, upstream) };
  const routes = Object.entries(urls).map(([name, url]) => ({
    name,
    url,
    agent: new Agent({ keepAlive: true }),
  }));

  const rows = [['', 'p50', 'p99', 'added at p50']];
  const targets = [];
  for (const [tool, reply] of Object.entries(REPLIES)) {
    const times = { direct: [], oriel: [], mcphawk: [] };
    for (const route of routes) await time(route, tool, WARM_UP_CALLS);
    for (let round = 0; round < ROUNDS; round++) {
      for (const route of routes) times[route.name].push(...(await time(route, tool, CALLS_PER_ROUND)));
    }
    const added = (name) => median(times[name]) - median(times.direct);
    for (const [name, values] of Object.entries(times)) {
      const figures = [median(values), quantile(values, 0.99), added(name)];
      rows.push([`${name}, ${reply}`, ...figures.map((ms) => figure(ms, ' ms'))]);
    }
    const value = added('oriel') / added('mcphawk');
    targets.push({ name: `added latency against mcphawk's, ${reply}`, value, unit: 'x', atMost: 0.5 });
  }

  await proxy.stop();
  const recorded = (await box.json('calls', 'status:ok')).length;
  assert.equal(recorded, targets.length * (WARM_UP_CALLS + ROUNDS * CALLS_PER_ROUND), 'every call is stored');
  printTable(rows);
  printTargets(targets);
} finally {
  await box.close();
}
