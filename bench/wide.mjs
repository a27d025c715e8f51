// Every feature through every interface, at a usual size and at ten times that, beside a floor or a peer.
// Needs ripgrep. BENCH_ONLY is a regular expression for "part/input/feature/interface", of which a leading
// piece will do; BENCH_ALL=1 prints every timing, and not only each feature's worst.

import { withSandbox } from '../tests/support/sandbox.mjs';
import { figure, printTable } from './support/report.mjs';
import { apps } from './wide/apps.mjs';
import { setup } from './wide/setup.mjs';
import { source } from './wide/source.mjs';
import { isWanted, timings } from './wide/timing.mjs';
import { traffic } from './wide/traffic.mjs';
import { withNpmPackage } from './wide/ways.mjs';

/** Ten times the input may take this many times as long: caches fit a small input better. Quadratic work takes 100. */
const MAX_GROWTH = 20;
/** Below this, growth is noise, and a gap goes to the end of the list. */
const NOTICED_MS = 50;
/** Other benchmarks time the first two, and `help` is only a start. */
const ELSEWHERE = ['proxy', 'audit', 'help'];

await withNpmPackage(async () => {
  for (const [name, part] of Object.entries({ traffic, source, apps, setup })) {
    const began = performance.now();
    if (!isWanted(name)) continue;
    await part();
    console.log(`${name} took ${figure((performance.now() - began) / 1000, ' s')}.`);
  }
});

const rows = [...timings.values()].map(judged);
const rank = ({ faults, large }) => (faults.length ? 2 : Number(large > NOTICED_MS));
rows.sort((a, b) => rank(b) - rank(a) || b.gap - a.gap);
const worst = [...Map.groupBy(rows, ({ feature }) => feature).values()].map(([first]) => first);
printTable([
  ['\nfeature', 'worst through', 'on', 'usual', 'ten times', 'floor', '', 'gap', ''],
  ...(process.env.BENCH_ALL ? rows : worst).map((row) => [
    row.feature,
    row.via,
    row.input,
    ...[row.small, row.large, row.floorMs].map((ms) => figure(ms, ' ms')),
    row.floor,
    figure(row.gap, 'x'),
    row.faults.join('; '),
  ]),
]);

const missed = worst.filter(({ faults }) => faults.length).map(({ feature }) => feature);
const untimed = process.env.BENCH_ONLY ? [] : await withSandbox(neverTimed);
console.log(`${rows.length} timings of ${worst.length} features.`);
if (untimed.length) console.log(`NEVER TIMED: ${untimed.join(', ')}.`);
console.log(missed.length ? `Missed: ${missed.join('; ')}.` : 'Every target is met.');
if (missed.length || untimed.length || !rows.length) process.exitCode = 1;

function judged(timing) {
  const { small, large, floorMs, error, maxGap = Infinity, maxMs = Infinity } = timing;
  const gap = large / floorMs;
  const faults = [
    error && `FAILED: ${error.replaceAll('\n', ' ').slice(0, 120)}`,
    large > NOTICED_MS && large / small > MAX_GROWTH && `GROWS ${figure(large / small, 'x')}`,
    gap > maxGap && `MISSED ${maxGap}x`,
    large > maxMs && `MISSED ${maxMs} ms`,
  ];
  return { ...timing, gap, faults: faults.filter(Boolean) };
}

/** The binary's commands and tools that have no timing. `live-tools` and `live-acts` have those for a running app. */
async function neverTimed(box) {
  const timed = new Set([
    ...ELSEWHERE,
    ...rows.map((row) => row.feature.replace('oriel ', '').split(' ')[0]),
  ]);
  const commands = [...(await box.text('--help')).matchAll(/^ {2}([a-z-]+) {2}/gm)].map(([, name]) => name);
  const tools = (await box.json('call')).filter(({ group }) => ['traffic', 'apps', 'source'].includes(group));
  return [...commands, ...tools.map(({ name }) => name)].filter((name) => !timed.has(name));
}
