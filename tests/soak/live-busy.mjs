// An hour of a busy page, sped up, with every recording on: memory stays flat in the page and in Oriel, and answers
// count what was dropped. Each of the hour's seconds has a click, a form change, a console line, an error, a
// navigation, a request, and a component that is destroyed.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'node:test';
import { agentIn, built, filesOf, front, listen, personsBrowser } from '../support/live.mjs';
import { sandbox } from '../support/sandbox.mjs';
import { until } from '../support/until.mjs';

const SECONDS = Number(process.env.SOAK_CALLS ?? 3600);
const PARTS = 12;
const READS = [
  'snapshot',
  'timeline',
  'change_detection',
  'diagnose_change_detection',
  'find_leaks',
  'audit',
];

test(`${SECONDS} seconds of a busy page`, async (t) => {
  const box = sandbox(t);
  const server = await front(box, await listen(box, filesOf(await built())));
  const { call, act } = await agentIn(box);
  const tab = await (await personsBrowser(box)).newPage();
  const session = await tab.context().newCDPSession(tab);
  await tab.goto(`${server.app}/perf/busy`);
  await until('the tab', async () => (await call('list_pages', { idsOnly: true })).pages.length);
  await act('fill', 'label=Steps', Math.ceil(SECONDS / PARTS));
  await call('record_change_detection', { record: 'start' });
  for (const tool of ['record_pipes', 'track_subscriptions']) await call(tool, { action: 'start' });

  const samples = [];
  let steps = 0;
  for (let part = 0; part < PARTS; part++) {
    await tab.getByText('Run').dispatchEvent('click');
    steps += Math.ceil(SECONDS / PARTS);
    await tab.getByText(`${steps} done`, { exact: true }).waitFor({ timeout: 120_000 });
    // The debugger keeps what is logged, whoever attaches it.
    await session.send('Runtime.discardConsoleEntries');
    await session.send('HeapProfiler.collectGarbage');
    for (const tool of READS) await call(tool);
    await session.send('HeapProfiler.collectGarbage');
    samples.push({
      page: (await session.send('Runtime.getHeapUsage')).usedSize / 1e6,
      oriel: execFileSync('ps', ['-o', 'rss=', '-p', `${server.process.pid}`]) / 1000,
    });
  }
  // By the second quarter every log is full. What still grows in the page is the engine's compiled code.
  const least = (some, key) => Math.min(...some.map((sample) => sample[key]));
  for (const [key, allowedMb] of Object.entries({ page: 1, oriel: 5 })) {
    const [early, late] = [least(samples.slice(3, 6), key), least(samples.slice(-3), key)];
    t.diagnostic(`${key}, MB: ${samples.map((it) => it[key].toFixed(1)).join(' ')}`);
    assert.ok(late - early <= allowedMb, `${key} grew from ${early} to ${late} MB`);
  }

  const { cycles, dropped } = await call('change_detection');
  assert.ok(cycles >= steps / 2 && dropped === cycles - 200, `${dropped} of ${cycles}`);
  const timeline = await call('timeline');
  t.diagnostic(`dropped: ${JSON.stringify(timeline.dropped)}`);
  const { input, http, error } = timeline.dropped;
  assert.deepEqual([input, http, error], [1 + PARTS + steps - 200, steps - 200, steps - 100]);
});
