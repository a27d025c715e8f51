// `check`, `diff` and `export` on one long session, against only reading its frames. BENCH_CALLS sets the length.

import { withSandbox } from '../tests/support/sandbox.mjs';
import { measure, recordLong } from './support/long-session.mjs';
import { figure, median, printTable, printTargets } from './support/report.mjs';

const CALLS = Number(process.env.BENCH_CALLS ?? 1_000_000);
const ROUNDS = Number(process.env.BENCH_ROUNDS ?? 3);

/** Each command, and the most that it may take as a multiple of the first. */
const COMMANDS = [
  [['frames', '1', '--json']],
  [['export', '1'], 1.25],
  [['check', '1'], 3],
  [['check', 'long.jsonl'], 4],
  [['diff', '1', '2'], 4],
];

await withSandbox(async (box) => {
  await recordLong(box, CALLS);
  await recordLong(box, CALLS);
  await box.text('export', '1', '--out', 'long.jsonl');
  const rows = [];
  for (const [args, atMost] of COMMANDS) {
    const runs = [];
    for (let round = 0; round < ROUNDS; round++) runs.push(await measure(box, args));
    const [seconds, cpu, mib] = ['seconds', 'cpu', 'mib'].map((key) => median(runs.map((run) => run[key])));
    rows.push({ name: args.join(' '), seconds, cpu, mib, atMost });
  }
  printTable([
    [`${CALLS} calls, median of ${ROUNDS}`, 'time', 'CPU', 'calls a second', 'peak memory'],
    ...rows.map(({ name, seconds, cpu, mib }) => [
      name,
      figure(seconds, ' s'),
      figure(cpu, ' s'),
      figure(CALLS / seconds),
      figure(mib, ' MiB'),
    ]),
  ]);
  const [floor, ...others] = rows;
  printTargets(
    others.map(({ name, seconds, atMost }) => ({ name, value: seconds / floor.seconds, unit: 'x', atMost })),
  );
});
