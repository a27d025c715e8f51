// The basic example with a screenshot: Oriel against Playwright and against bare CDP, on the same browser.

import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { BROWSER, panelOf, published, renderer } from '../tests/support/apps.mjs';
import { NODE, ORIEL } from '../tests/support/paths.mjs';
import { Sandbox } from '../tests/support/sandbox.mjs';
import { coldFloor, flagsOf, warmFloor } from './support/bare-cdp.mjs';
import { figure, median, printTable, printTargets } from './support/report.mjs';

const RUNS = 9;
/** An agent takes far longer than this between two renders. */
const PAUSE_MS = 500;
const panelPath = panelOf(published('basic-vanillajs'));
const fixture = { time: 'high noon' };
const box = new Sandbox({ ORIEL_BROWSER: BROWSER });

async function timed(work) {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

async function succeed(command, options) {
  const { code, stdout, stderr } = await box.run(command, options);
  assert.equal(code, 0, stdout + stderr);
  return stdout;
}

try {
  writeFileSync(box.path('fixture.json'), JSON.stringify(fixture));
  const script = join(import.meta.dirname, 'support/panel-baseline.mjs');
  const playwright = [
    NODE,
    script,
    panelPath,
    'fixture.json',
    '--browser',
    BROWSER,
    '--expect',
    fixture.time,
  ];
  const oriel = [
    ORIEL,
    'render',
    '--panel-path',
    panelPath,
    '--fixture',
    '@fixture.json',
    '--out',
    'shot.png',
  ];

  writeFileSync(box.path('spy'), `#!/bin/sh\nprintf '%s\\n' "$@" > flags\nexec "${BROWSER}" "$@"\n`, {
    mode: 0o755,
  });
  await succeed(oriel, { env: { ORIEL_BROWSER: box.path('spy') } });
  const flags = flagsOf(readFileSync(box.path('flags'), 'utf8'));

  const cold = { playwright: [], oriel: [], floor: [] };
  for (let run = 0; run < RUNS; run++) {
    cold.playwright.push(await timed(() => succeed([...playwright, '--once'])));
    cold.oriel.push(await timed(async () => assert.match(await succeed(oriel), /high noon/)));
    cold.floor.push(await coldFloor(BROWSER, flags, panelPath));
  }

  const kept = JSON.parse(await succeed([...playwright, '--json', '--runs', RUNS])).ms.keptBrowser.median;
  const rowFloor = median(await warmFloor(BROWSER, flags, panelPath, RUNS));
  const { render } = await renderer(box);
  async function warm(pauseMs) {
    const samples = [];
    for (let run = -1; run < RUNS; run++) {
      await sleep(pauseMs);
      samples.push(
        await timed(async () => assert.match((await render({ panelPath, fixture })).text, /high noon/)),
      );
    }
    return median(samples.slice(1));
  }
  const [paused, backToBack] = [await warm(PAUSE_MS), await warm(0)];
  const [coldPlaywright, coldOriel, floor] = Object.values(cold).map(median);

  const ms = (value) => figure(value, ' ms');
  printTable([
    [`median of ${RUNS}`, 'Oriel', 'Playwright', 'bare CDP'],
    ['warm', ms(paused), ms(kept), ''],
    ['warm, back to back', ms(backToBack), ms(kept), ms(rowFloor)],
    ['cold process', ms(coldOriel), ms(coldPlaywright), ms(floor)],
  ]);
  const isAtTheFloor = coldPlaywright / floor < 2;
  printTargets([
    { name: 'warm, times faster', value: kept / paused, unit: 'x', atLeast: 2 },
    isAtTheFloor
      ? { name: 'cold, over the floor', value: 100 * (coldOriel / floor - 1), unit: '%', atMost: 15 }
      : { name: 'cold, times faster', value: coldPlaywright / coldOriel, unit: 'x', atLeast: 2 },
  ]);
} finally {
  await box.close();
}
