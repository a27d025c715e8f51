// What the tap costs on the wire, beside the least that any relay costs and beside mcphawk.
// BENCH_ROUNDS sets how many runs the medians are taken over; mcphawk takes minutes, and runs once.

import assert from 'node:assert/strict';
import { join } from 'node:path';
import { MCPHAWK, NODE } from '../tests/support/paths.mjs';
import { tapped, withSandbox } from '../tests/support/sandbox.mjs';
import { figure, median, printTable, printTargets } from './support/report.mjs';

const ROUNDS = Number(process.env.BENCH_ROUNDS ?? 3);
const STDIO_BENCH = [NODE, join(import.meta.dirname, 'support/stdio-bench.mjs'), '--json', '--'];

const FIGURES = [
  { name: 'round trip p50', of: ({ ratio }) => ratio.p50_us, unit: 'x', atMost: 1.85 },
  { name: 'messages/s', of: ({ ratio }) => ratio.messages_per_s, unit: 'x', atLeast: 0.6 },
  { name: '1 MB results, MB/s', of: ({ ratio }) => ratio.mb_per_s, unit: 'x', atLeast: 0.4 },
  { name: 'peak RSS', of: ({ wrapped }) => wrapped.peak_rss_mib, unit: ' MiB', atMost: 20 },
];

async function measure(box, wrapper) {
  const { code, stdout, stderr } = await box.run([...STDIO_BENCH, ...wrapper]);
  assert(stdout, stderr);
  return { ...JSON.parse(stdout), faithful: code === 0 };
}

async function measureOriel(box) {
  const report = await measure(box, tapped(['{server}']));
  assert(report.faithful, `the tap changed or lost traffic: ${JSON.stringify(report)}`);
  const stored = (await box.json('sessions')).reduce((sum, session) => sum + session.frames, 0);
  return { ...report, unstored: Math.abs(report.wrapped.frames - stored) };
}

const [oriel, floor] = [[], []];
for (let round = 0; round < ROUNDS; round++) {
  oriel.push(await withSandbox(measureOriel));
  floor.push(await withSandbox((box) => measure(box, ['sh', '-c', 'cat | "$@" | cat', 'sh', '{server}'])));
}
const mcphawk = [await withSandbox((box) => measure(box, [MCPHAWK, 'wrap', '--', '{server}']))];

const row = (name, runs) => [
  name,
  ...FIGURES.map(({ of, unit }) => figure(median(runs.map(of)), unit)),
  runs.every(({ faithful }) => faithful) ? 'yes' : 'no',
];
console.log(
  `Ratios to a direct connection. ${oriel[0].cpus} CPUs, load ${figure(oriel[0].load[0])} at the start.\n`,
);
printTable([
  ['', ...FIGURES.map(({ name }) => name), 'bytes intact'],
  row('cat on both sides (records nothing)', floor),
  row('oriel tap', oriel),
  row('mcphawk wrap', mcphawk),
]);
for (const error of mcphawk[0].errors) console.log(`mcphawk: ${error}\n`);
printTargets([
  ...FIGURES.map((target) => ({ ...target, value: median(oriel.map(target.of)) })),
  { name: 'frames not stored', value: Math.max(...oriel.map(({ unstored }) => unstored)), atMost: 0 },
]);
