// The panel in Chromium: on a big store, under live traffic, and on a huge result. BENCH_CALLS sets the store's
// size; BENCH_STORE names a folder that support/fill.mjs has filled with as many, to use in its place.

import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { launchBrowser, newPage, servePanel } from '../tests/support/panel.mjs';
import { NODE } from '../tests/support/paths.mjs';
import { initialize, reply, request, toolCall } from '../tests/support/rpc.mjs';
import { Sandbox, tapped } from '../tests/support/sandbox.mjs';
import { fill } from './support/fill.mjs';
import { heapMib, installWatch } from './support/page.mjs';
import { figure, median, printTargets } from './support/report.mjs';
import { callParams, dice } from './support/workload.mjs';

const BIG = Number(process.env.BENCH_CALLS ?? 1_000_000);
const RUNS = 5;
const LIVE_RATE = 2000;
const LIVE_SECONDS = 30;
const HUGE_BYTES = 20e6;

const browser = await launchBrowser();
const boxes = [];
const targets = [];
const within = (name, value, atMost, unit = ' ms') => targets.push({ name, value, unit, atMost });
// A display's 60 frames a second measure as a little more or less.
const smooth = (name, value, atLeast = 58) => targets.push({ name, value, unit: ' fps', atLeast });

function newBox(env) {
  boxes.push(new Sandbox(env));
  return boxes.at(-1);
}

async function open(box) {
  const server = await servePanel(box);
  const page = await newPage(box, browser);
  await page.addInitScript(installWatch);
  await page.goto(server.link);
  await page.getByRole('navigation', { name: 'Views' }).waitFor();
  /** Loads the page anew, and gives the time to its first rows once it has come to rest. */
  const visit = async (hash = '') => {
    await page.goto('about:blank');
    await page.goto(`${server.url}#${hash}`);
    const ms = await page.evaluate(() => watch.firstRows);
    await page.locator('.activity-sum').waitFor();
    return ms;
  };
  return { ...server, page, visit };
}

async function medianOf(measure) {
  const values = [];
  for (let run = 0; run < RUNS; run++) values.push(await measure());
  return median(values);
}

async function firstRows(small, big) {
  const runs = [];
  for (let run = 0; run < 3 * RUNS; run++) runs.push([await small.visit(), await big.visit()]);
  const [smallMs, bigMs] = [0, 1].map((side) => median(runs.map((run) => run[side])));
  console.log(`First rows: ${figure(smallMs, ' ms')} with 100 calls, ${figure(bigMs, ' ms')} with ${BIG}.\n`);
  within('first rows, against 100 calls', bigMs / smallMs, 1.5, 'x');
}

/** From the keystroke to the first sign of an answer, and to its end. `expected` is in every row, if any match. */
async function timeFilter({ page, visit }, scope, filter, expected) {
  const runs = [];
  for (let run = 0; run < RUNS; run++) {
    await visit(scope);
    const times = await page.evaluate(
      async ([filter, expected]) => {
        const { when, rows, says, type } = watch;
        const before = String(rows());
        const isAnswer = () =>
          expected
            ? rows().length > 0 && String(rows()) !== before && rows().every((row) => row.includes(expected))
            : says('Nothing matches');
        const began = type(filter);
        const sign = await when(() => isAnswer() || says('Searching'));
        return [sign - began, (await when(() => isAnswer() && !says('Searching'))) - began];
      },
      [filter, expected],
    );
    runs.push(times);
  }
  return { sign: median(runs.map(([sign]) => sign)), end: median(runs.map(([, end]) => end)) };
}

async function filters(panel, oldestSession) {
  const fields = [
    ['tool:run_query', 'run_query'],
    ['status:failed server:docs', 'error'],
    ['larger:20kB', 'KiB'],
    ['tool:none'],
    ['slower:1h'],
    ['status:timeout'],
  ];
  for (const [filter, expected] of fields) {
    within(`filter ${filter}`, (await timeFilter(panel, 'run=all', filter, expected)).end, 200);
  }
  within('text in one session', (await timeFilter(panel, `session=${oldestSession}`, 'zebra')).end, 200);
  within(
    'text in the store: newest matches',
    (await timeFilter(panel, 'run=all', '"No such"', 'No such')).sign,
    200,
  );
  const absent = await timeFilter(panel, 'run=all', 'zebra');
  within('text in the store: progress', absent.sign, 200);
  within('text in the store: to the end', absent.end, 1000);

  await panel.visit('run=all');
  const stop = () =>
    panel.page.evaluate(async () => {
      const { when, says, type } = watch;
      type('zebra');
      const began = await when(() => says('Searching') || says('Nothing matches'));
      document.querySelector('.searching button')?.click();
      return (await when(() => says('Stopped') || says('Nothing matches'))) - began;
    });
  within('text in the store: stopping it', await stop(), 200);
}

async function overviewAndScrolling({ page, visit }) {
  const overview = async () => {
    await visit('run=all');
    return page.evaluate(async (calls) => {
      const began = performance.now();
      location.hash = 'run=all&view=overview';
      return (await watch.when(() => watch.says(calls.toLocaleString('en')))) - began;
    }, BIG);
  };
  within('Overview', await medianOf(overview), 1000);

  await visit('run=all');
  const scroll = () =>
    page.evaluate(() => watch.frameRate(2000, () => document.querySelector('.list').scrollBy(0, -100)));
  smooth('scrolling, 6,000 px a second', await medianOf(scroll));
}

const residentMib = (pid) => Number(execFileSync('ps', ['-o', 'rss=', '-p', String(pid)])) / 1024;

async function liveTraffic(box, { page, process: server, url }) {
  const [program, ...args] = tapped([NODE, join(import.meta.dirname, 'support/workload.mjs'), 'live']);
  const tap = spawn(program, args, { cwd: box.dir, env: box.env, stdio: ['pipe', 'ignore', 'inherit'] });
  tap.stdin.write(initialize(0));
  let sent = 0;
  const began = performance.now();
  const sender = setInterval(() => {
    let batch = '';
    while (sent < ((performance.now() - began) * LIVE_RATE) / 1000)
      batch += request(++sent, 'tools/call', callParams(sent));
    tap.stdin.write(batch);
  }, 10);
  try {
    await sleep(1000);
    await page.goto('about:blank');
    await page.goto(url);
    await page.evaluate(() => watch.firstRows);
    await sleep((LIVE_SECONDS / 3) * 1000);
    const [heap, resident] = [await heapMib(page), residentMib(server.pid)];
    await page.evaluate(() => watch.longestTask());
    smooth('live: frames', await page.evaluate((ms) => watch.frameRate(ms), (LIVE_SECONDS * 2000) / 3), 50);
    within('live: longest task', await page.evaluate(() => watch.longestTask()), 100);
    const marked = performance.now();
    tap.stdin.write(toolCall(-1, 'the_marker'));
    // It is in the page's list long before it would scroll out of it, but may never be on screen.
    await page.waitForResponse(
      async (it) => it.url().endsWith('/changes') && (await it.text()).includes('the_marker'),
    );
    within('live: a call reaches the page', performance.now() - marked, 500);
    within('live: growth of the heap', (await heapMib(page)) - heap, 2, ' MiB');
    within('live: growth of the server', residentMib(server.pid) - resident, 16, ' MiB');
  } finally {
    clearInterval(sender);
    tap.stdin.end();
    await new Promise((resolve) => tap.on('close', resolve));
  }
  assert.equal((await box.json('sessions', 'last'))[0].calls, sent + 2);
  await box.text('prune', 'server:live');
}

async function hugeResults() {
  const { words } = dice(1);
  const items = Array.from({ length: HUGE_BYTES / 100 }, (_, id) => ({
    id,
    title: words(9),
    open: id % 2 === 0,
  }));
  const text = (text) => ({ content: [{ type: 'text', text }] });
  const results = {
    text: [text(words(HUGE_BYTES / 6.8)), 'more characters'],
    objects: [{ content: [], structuredContent: { items } }, 'more…'],
    'JSON in text': [text(JSON.stringify(items)), 'more…'],
    image: [
      {
        content: [
          { type: 'image', mimeType: 'image/png', data: randomBytes(HUGE_BYTES * 0.75).toString('base64') },
        ],
      },
      'more characters',
    ],
  };
  const box = newBox();
  const panel = await open(box);
  for (const [name, [result, expected]] of Object.entries(results)) {
    const line = reply(1, result);
    assert(line.length > HUGE_BYTES * 0.95, `${name} has ${line.length} bytes`);
    writeFileSync(box.path('reply'), line);
    await box.run(tapped(['sh', '-c', 'read -r request; cat reply']), { input: toolCall(1, 'huge') });
    await panel.visit(`session=${(await box.json('sessions', 'last'))[0].id}`);
    const { ms, blocked } = await panel.page.evaluate(async (expected) => {
      await watch.longestTask();
      const began = performance.now();
      document.querySelector('.row[role=option]').click();
      const tree = () => document.querySelector('.tree[aria-label=Response]');
      const ms = (await watch.when(tree)) - began;
      // Down to the value itself.
      await watch.when(
        () => tree().textContent.includes(expected) || tree().querySelector('[aria-expanded=false]')?.click(),
      );
      return { ms, blocked: await watch.longestTask() };
    }, expected);
    within(`20 MB of ${name}: opens`, ms, 1000);
    within(`20 MB of ${name}: longest task`, blocked, 200);
  }
}

try {
  const { BENCH_STORE } = process.env;
  const [smallBox, bigBox] = [newBox(), newBox(BENCH_STORE && { ORIEL_HOME: BENCH_STORE })];
  await fill(smallBox, 100);
  if (!BENCH_STORE) await fill(bigBox, BIG);
  const sessions = await bigBox.json('sessions');
  assert.equal(
    sessions.reduce((sum, { calls }) => sum + calls, 0),
    BIG,
  );

  const [small, big] = [await open(smallBox), await open(bigBox)];
  const script = await (await fetch(`${big.url}panel.js`)).arrayBuffer();
  within('JavaScript, gzipped', gzipSync(script).length / 1000, 200, ' kB');
  await firstRows(small, big);
  await small.page.close();
  await filters(big, sessions.toSorted((a, b) => a.id - b.id)[0].id);
  await overviewAndScrolling(big);
  await liveTraffic(bigBox, big);
  await big.page.close();
  await hugeResults();
} finally {
  printTargets(targets);
  await Promise.all(boxes.map((box) => box.close())).finally(() => browser.close());
}
