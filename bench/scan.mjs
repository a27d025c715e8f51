// Source scans, cold and warm, on generated apps and on each folder in ORIEL_SCAN_ROOTS (separated as in PATH).
// Needs ripgrep and GNU time. Given folders are copied, never edited.

import { execFileSync, spawnSync } from 'node:child_process';
import { appendFileSync, cpSync } from 'node:fs';
import { basename, delimiter, join } from 'node:path';
import { generateApp, writeFiles } from '../tests/support/angular.mjs';
import { connect } from '../tests/support/clients.mjs';
import { ORIEL } from '../tests/support/paths.mjs';
import { Sandbox } from '../tests/support/sandbox.mjs';
import { figure, median, printTable, printTargets } from './support/report.mjs';

const RUNS = 11;
/** The other tools take fewer runs, since there are many. */
const OTHER_RUNS = 3;
const OTHERS = {
  scan_routes: ['scan', 'routes'],
  scan_signals: ['scan', 'signals'],
  scan_providers: ['scan', 'providers'],
  scan_pipes: ['scan', 'pipes'],
  ngrx_scan: ['scan', 'ngrx'],
  scan_render_mode: ['scan', 'render-mode'],
  lint_source: ['lint', '--fail-on', 'none'],
};
const box = new Sandbox();

async function medianMs(action, runs = RUNS) {
  const times = [];
  for (let run = 0; run < runs; run++) {
    const start = performance.now();
    await action();
    times.push(performance.now() - start);
  }
  return median(times);
}

const commandMs = ([program, ...args], runs) =>
  medianMs(() => execFileSync(program, args, { env: box.env, stdio: 'ignore' }), runs);

async function measure(name, root) {
  const scan = ['scan', 'components', '--json', '--root', root];
  const cold = await commandMs([ORIEL, ...scan]);
  const globs = ['-g', '*.{ts,html}', '-g', '!*.{spec,stories,d}.ts'];
  const search = await commandMs(['rg', '-c', ...globs, '@Component', root]);
  const walk = await commandMs(['find', root, '-size', '-0']);
  const timed = spawnSync('/usr/bin/time', ['-f', '%M', ORIEL, ...scan], {
    env: box.env,
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  const megabytes = Number(String(timed.stderr).trim().split('\n').at(-1)) / 1024;

  const client = await connect(box, 'v1', [ORIEL, 'mcp', '--root', writeFiles(root, { 'edited.ts': '' })]);
  const warmMs = (tool, runs) =>
    medianMs(async () => {
      appendFileSync(join(root, 'edited.ts'), '// an edit\n');
      if ((await client.callTool(tool, { limit: 20 })).isError) throw new Error(`${tool} fails on ${name}`);
    }, runs);
  const warm = await warmMs('scan_components');
  const others = [];
  for (const [tool, command] of Object.entries(OTHERS)) {
    others.push([
      await commandMs([ORIEL, ...command, '--json', '--root', root], OTHER_RUNS),
      await warmMs(tool, OTHER_RUNS),
    ]);
  }
  return { name, cold, search, warm, walk, megabytes, others };
}

try {
  const results = [];
  for (const features of [200, 2000]) {
    results.push(
      await measure(`${features * 10} components`, generateApp(box.path(`app${features}`), features)),
    );
  }
  for (const [index, folder] of (process.env.ORIEL_SCAN_ROOTS?.split(delimiter) ?? []).entries()) {
    const filter = (path) => !['node_modules', '.git'].includes(basename(path));
    cpSync(folder, box.path(`given${index}`), { recursive: true, filter });
    results.push(await measure(basename(folder), box.path(`given${index}`)));
  }
  printTable([
    ['', 'cold', 'rg', 'warm', 'stat walk', 'peak'],
    ...results.map((it) => [
      it.name,
      ...[it.cold, it.search, it.warm, it.walk].map((ms) => figure(ms, ' ms')),
      figure(it.megabytes, ' MB'),
    ]),
  ]);
  printTable([
    ['cold / warm, ms', ...Object.keys(OTHERS)],
    ...results.map((it) => [
      it.name,
      ...it.others.map((pair) => pair.map((ms) => figure(ms, '')).join(' / ')),
    ]),
  ]);
  printTargets([
    ...results.flatMap(({ name, cold, search, warm, walk }) => [
      { name: `${name}: cold scan over rg`, value: cold / search, unit: 'x', atMost: 5 },
      { name: `${name}: warm call over a stat walk`, value: warm / walk, unit: 'x', atMost: 2 },
    ]),
    { name: 'ten times the tree: time', value: results[1].cold / results[0].cold, unit: 'x', atMost: 11 },
    {
      name: 'ten times the tree: memory',
      value: results[1].megabytes / results[0].megabytes,
      unit: 'x',
      atMost: 11,
    },
  ]);
} finally {
  await box.close();
}
