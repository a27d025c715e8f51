// From spawn to the answer to `tools/list`, and memory at that point, beside two other devtools servers.
// Reads /proc, so it needs Linux.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { NODE, ORIEL, ROOT } from '../tests/support/paths.mjs';
import { processTree } from '../tests/support/processes.mjs';
import { initialize, line, request } from '../tests/support/rpc.mjs';
import { withSandbox } from '../tests/support/sandbox.mjs';
import { figure, median, printTable, printTargets } from './support/report.mjs';

const ROUNDS = 9;
const bin = (name) => [NODE, join(ROOT, 'node_modules/.bin', name)];
const SERVERS = {
  oriel: [ORIEL, 'mcp'],
  '@playwright/mcp': bin('playwright-mcp'),
  'chrome-devtools-mcp': bin('chrome-devtools-mcp'),
};
// Otherwise it would call its makers.
const env = { CHROME_DEVTOOLS_MCP_NO_USAGE_STATISTICS: '1', CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS: '1' };

const peakMiB = ({ pid }) => readFileSync(`/proc/${pid}/status`, 'utf8').match(/VmHWM:\s*(\d+)/)[1] / 1024;

async function start(box, command) {
  const began = performance.now();
  const server = box.spawn(command, { env });
  server.write(initialize());
  for await (const text of createInterface(server.child.stdout)) {
    const { id, result } = JSON.parse(text);
    if (id === 0) server.write(line({ method: 'notifications/initialized' }) + request(1, 'tools/list'));
    if (id !== 1) continue;
    const ms = performance.now() - began;
    const mib = processTree(server.pid).reduce((sum, process) => sum + peakMiB(process), 0);
    server.child.stdout.resume();
    await server.end();
    return { ms, mib, tools: result.tools.length, bytes: Buffer.byteLength(text) };
  }
  assert.fail(`${command.at(-1)} gave no list: ${server.stderr}`);
}

const runs = Object.fromEntries(Object.keys(SERVERS).map((name) => [name, []]));
await withSandbox(async (box) => {
  for (let round = 0; round <= ROUNDS; round++) {
    for (const [name, command] of Object.entries(SERVERS)) runs[name].push(await start(box, command));
  }
});
// The first round fills caches.
const results = Object.entries(runs).map(([name, [first, ...rest]]) => ({
  ...first,
  name,
  ms: median(rest.map(({ ms }) => ms)),
  mib: median(rest.map(({ mib }) => mib)),
}));
printTable([
  ['', 'spawn to list', 'peak RSS', 'tools', 'list bytes'],
  ...results.map((it) => [
    it.name,
    figure(it.ms, ' ms'),
    figure(it.mib, ' MiB'),
    `${it.tools}`,
    `${it.bytes}`,
  ]),
]);
const [oriel, ...peers] = results;
const [faster] = peers.toSorted((a, b) => a.ms - b.ms);
printTargets([
  { name: `speed against ${faster.name}`, value: faster.ms / oriel.ms, unit: 'x', atLeast: 20 },
  { name: 'memory against it', value: oriel.mib / faster.mib, unit: 'x', atMost: 0.25 },
]);
