// Every live tool that only reads, on a page of 5,000 components, against `snapshot`. The tools come from the
// registry, so a new one is timed without an edit here, unless it needs arguments.

import { textOf } from '../tests/support/clients.mjs';
import { agentIn, built, filesOf, listen } from '../tests/support/live.mjs';
import { withSandbox } from '../tests/support/sandbox.mjs';
import { figure, median, printTable, printTargets } from './support/report.mjs';

const ROUNDS = 3 * Number(process.env.BENCH_ROUNDS ?? 5);
/** They are timed, and have no target: one runs all the others, and one reads the heap. */
const EXEMPT = ['audit', 'find_leaks'];
/** For required arguments, by name. */
const VALUES = {
  component: 'Grid',
  condition: 'component',
  injector: 'Cell',
  url: '/grid',
  name: 'async',
  seq: 1,
};
/** For tools that need one of several arguments. */
const MORE = {
  wait_for: { component: 'Cell' },
  highlight: { component: 'Cell' },
  screenshot_component: { component: 'Cell' },
  explain_injection: { token: 'Router' },
  read_provider_value: { token: 'Router' },
  audit: { axe: false },
  open_in_panel: { view: 'components' },
};

await withSandbox(async (box) => {
  const origin = await listen(box, filesOf(await built()));
  const { client, call, act } = await agentIn(box, { flags: ['--tools', 'all'] });
  await call('open_page', { url: `${origin}/grid?size=5000` });
  // So that the recordings have something to give.
  await call('record_change_detection', { record: 'start' });
  await call('record_pipes', { action: 'start' });
  for (let round = 1; round <= 10; round++) {
    await call('set_signal', { component: 'Grid', property: 'round', value: round });
    await act('wait', 'shop-cell:first-of-type', `Cell 0: ${round}`);
  }
  const { tools } = await client.sdk.listTools();
  const reads = tools.filter(
    (it) => it.inputSchema.properties?.page && (it.annotations.readOnlyHint || EXEMPT.includes(it.name)),
  );
  const runs = new Map(reads.map(({ name }) => [name, { times: [] }]));
  // In turns, so that a slow minute falls on all alike.
  for (let round = 0; round < ROUNDS; round++) {
    for (const { name, inputSchema } of reads) {
      const required = Object.fromEntries((inputSchema.required ?? []).map((key) => [key, VALUES[key]]));
      const began = performance.now();
      const result = await client.callTool(name, { ...required, ...MORE[name] });
      runs.get(name).times.push(performance.now() - began);
      if (result.isError) runs.get(name).refusal = textOf(result).replaceAll('\n', ' ');
    }
  }
  const snapshot = median(runs.get('snapshot').times);
  const rows = [...runs].map(([name, { times, refusal }]) => ({ name, ms: median(times), refusal }));
  rows.sort((a, b) => b.ms - a.ms);
  printTable([
    ['5,000 components', 'median', 'snapshots'],
    ...rows.map(({ name, ms }) => [name, figure(ms, ' ms'), figure(ms / snapshot, 'x')]),
  ]);
  for (const { name, refusal } of rows.filter((it) => it.refusal))
    console.log(`${name} was timed as it refused: ${refusal.slice(0, 140)}`);
  printTargets(
    rows
      .filter(({ name }) => !EXEMPT.includes(name))
      // A tool that was never run for want of arguments has not been measured.
      .map(({ name, ms, refusal }) => ({
        name,
        value: /Invalid arguments/.test(refusal) ? NaN : ms / snapshot,
      }))
      .filter(({ value }, rank) => rank < 5 || !(value <= 5))
      .map((it) => ({ ...it, unit: 'x', atMost: 5 })),
  );
});
