// What the idle probe adds to the CPU time of an app's main thread, by either way in. Nothing else is attached to
// the page. Rounds go on until each figure's 95% interval is on one side of the target, or BENCH_ROUNDS are done.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { BROWSER, built, filesOf, front, listen } from '../tests/support/live.mjs';
import { withSandbox } from '../tests/support/sandbox.mjs';
import { bareBrowser } from './support/bare-cdp.mjs';
import { figure, median, printTable, printTargets, quantile } from './support/report.mjs';

const MAX_ROUNDS = Number(process.env.BENCH_ROUNDS ?? 60);
const MIN_ROUNDS = Math.min(20, MAX_ROUNDS);
const SIZES = (process.env.BENCH_SIZES ?? '50,5000').split(',').map(Number);
const TARGET = 3;
const TURNS = 15;
const PHASES = ['boot', 'reload', 'change detection'];
const FLAGS = [
  ...['--remote-debugging-pipe', '--headless', '--no-sandbox', '--disable-gpu', '--no-startup-window'],
  ...[
    '--no-first-run',
    '--disable-background-networking',
    '--disable-component-update',
    '--disable-extensions',
  ],
  // Each would start a process beside the page that is timed.
  '--disable-features=SpareRendererForSitePerProcess,InitialWebUI,PreloadTopChromeWebUI,WebUIOmniboxPopup,WebUIOmniboxAimPopup',
  ...['--disable-field-trial-config', '--disable-renderer-backgrounding'],
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
];

/** In the page. It tells the server once the grid has been painted, with a request that the probe does not record. */
function beacon() {
  const tell = () => Object.assign(new Image(), { src: `/painted?${Math.random()}` });
  new MutationObserver((_, observer) => {
    if (!document.querySelector('shop-cell button')) return;
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(tell));
  }).observe(document, { subtree: true, childList: true });
}

/** In the page. Every cell changes in each check. */
function check(times) {
  const element = document.querySelector('shop-grid');
  const grid = ng.getComponent(element);
  for (let time = 0; time < times; time++) {
    grid.round.update((round) => round + 1);
    ng.applyChanges(grid);
  }
  return element.firstElementChild.textContent === `Cell 0: ${grid.round()}`;
}

/** Boots and reloads the app in a new process with empty caches, and leaves it open. Times are in milliseconds. */
async function open({ call }, painted, { origin, script }, size) {
  const { targetId } = await call('Target.createTarget', { url: 'about:blank' });
  const { sessionId } = await call('Target.attachToTarget', { targetId, flatten: true });
  const send = (method, params) => call(method, params, sessionId);
  const run = async (expression) => {
    const { result, exceptionDetails } = await send('Runtime.evaluate', { expression });
    assert(!exceptionDetails, result.description);
    return result.value;
  };
  const timed = async (work) => {
    await send('Performance.enable');
    await work();
    const { metrics } = await send('Performance.getMetrics');
    await send('Performance.disable');
    // It counts from `enable`.
    return metrics.find(({ name }) => name === 'ThreadTime').value * 1000;
  };
  await send('Page.enable');
  await send('Network.clearBrowserCache');
  if (script) await send('Page.addScriptToEvaluateOnNewDocument', { source: script });
  const load = (method) =>
    timed(() => Promise.all([painted(), send(method, { url: `${origin}/grid?size=${size}` })]));
  const boot = await load('Page.navigate');
  // The browser makes its code caches in the first reload.
  await load('Page.reload');
  const loads = [boot, await load('Page.reload')];
  await run('document.body.hidden = true');
  return {
    loads,
    hasProbe: await run("'__orielProbe' in self"),
    check: () => timed(async () => assert(await run(`(${check})(${5000 / size})`))),
    close: () => call('Target.closeTarget', { targetId }),
  };
}

/** The median in per cent, between the ranks that hold it 95 times in 100. */
function added(withProbe, without) {
  const sorted = withProbe.map((ms, round) => (ms / without[round] - 1) * 100).sort((a, b) => a - b);
  const rank = Math.max(0, Math.floor(sorted.length / 2 - 0.98 * Math.sqrt(sorted.length)));
  return { value: median(sorted), low: sorted[rank], high: sorted.at(-1 - rank) };
}

await withSandbox(async (box) => {
  const files = await built();
  const index = readFileSync(join(files, 'index.html'), 'utf8').replace(
    '</head>',
    `<script>(${beacon})()</script></head>`,
  );
  let onPainted;
  const painted = () => new Promise((resolve) => (onPainted = resolve));
  const origin = await listen(box, (request, response) => {
    if (request.url.startsWith('/painted')) response.writeHead(204).end(onPainted);
    else if (request.url.startsWith('/grid'))
      response.writeHead(200, { 'content-type': 'text/html' }).end(index);
    else filesOf(files)(request, response);
  });
  const { app } = await front(box, origin);
  const probe = await (await fetch(`${app}/__oriel/probe.js`)).text();
  // As Oriel's browser gets it: without the answers, which come with the first question.
  const script = probe.replace(/const ORIEL_ANSWERS=.*\n\/\/ boot\n/s, 'const ORIEL_KEPT = {};');
  const sides = Object.entries({ none: { origin }, open_page: { origin, script }, '--app': { origin: app } });
  const browser = bareBrowser(BROWSER, FLAGS);
  box.defer(browser.close);

  const targets = [{ name: 'probe, gzipped', value: gzipSync(probe).length / 1000, unit: ' KB', atMost: 60 }];
  for (const size of SIZES) {
    const runs = Object.fromEntries(sides.map(([name]) => [name, PHASES.map(() => [])]));
    const results = () =>
      sides.slice(1).flatMap(([way]) =>
        PHASES.map((phase, at) => ({
          name: `${size}, ${way}: ${phase}`,
          without: median(runs.none[at]),
          ...added(runs[way][at], runs.none[at]),
        })),
      );
    const isOpen = ({ low, high }) => low < TARGET && high > TARGET;
    // The first page wakes the browser, and stays to keep its window open.
    await open(browser, painted, { origin }, 50);
    let round = 0;
    for (; round < MIN_ROUNDS || (round < MAX_ROUNDS && results().some(isOpen)); round++) {
      const pages = [];
      for (const turn of sides.keys()) {
        const [name, side] = sides[(turn + round) % sides.length];
        pages.push({ name, checks: [], ...(await open(browser, painted, side, size)) });
      }
      // In short turns, so that a busy moment falls on all alike. The first are mostly the compiler's.
      for (let turn = 0; turn < TURNS; turn++) for (const page of pages) page.checks.push(await page.check());
      for (const { name, loads, checks, hasProbe, close } of pages) {
        assert.equal(hasProbe, name !== 'none');
        for (const [at, ms] of [...loads, quantile(checks, 0.2)].entries()) runs[name][at].push(ms);
        await close();
      }
    }
    printTable([
      [`${round} rounds`, 'without', 'added', '95% interval'],
      ...results().map(({ name, without, value, low, high }) => [
        name,
        figure(without, ' ms'),
        `${value.toFixed(1)}%`,
        `${low.toFixed(1)} to ${high.toFixed(1)}`,
      ]),
    ]);
    targets.push(...results().map(({ name, value }) => ({ name, value, unit: '%', atMost: TARGET })));
  }
  printTargets(targets);
});
