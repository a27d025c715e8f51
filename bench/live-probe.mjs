// What the idle probe adds to the CPU time of an app's main thread, by either way in. Nothing else is attached to
// the page. Rounds go on until each figure's 95% interval is on one side of the target, or BENCH_ROUNDS are done.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { BROWSER, built, filesOf, front, listen } from '../tests/support/live.mjs';
import { withSandbox } from '../tests/support/sandbox.mjs';
import { bareBrowser } from './support/bare-cdp.mjs';
import { figure, median, printTable, printTargets } from './support/report.mjs';

const MAX_ROUNDS = Number(process.env.BENCH_ROUNDS ?? 100);
const MIN_ROUNDS = Math.min(20, MAX_ROUNDS);
const SIZES = (process.env.BENCH_SIZES ?? '50,5000').split(',').map(Number);
const TARGET = 3;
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
  '--disable-field-trial-config',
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

/** In the page. Every cell changes in each tick. */
function check(ticks) {
  const element = document.querySelector('shop-grid');
  const records = ng
    .ɵgetInjectorResolutionPath(ng.getInjector(element))
    .flatMap((it) => [...(it.records?.values() ?? [])]);
  const app = records.find((it) => it?.value?.attachView).value;
  const { round } = ng.getComponent(element);
  for (let tick = 0; tick < ticks; tick++) {
    round.set(round() + 1);
    app.tick();
  }
  return element.textContent.includes(`Cell 0: ${round()}`);
}

/** Milliseconds for each phase, in a new process with empty caches. */
async function visit({ call }, painted, { origin, script }, size) {
  const { browserContextId } = await call('Target.createBrowserContext');
  const { targetId } = await call('Target.createTarget', { url: 'about:blank', browserContextId });
  const { sessionId } = await call('Target.attachToTarget', { targetId, flatten: true });
  const send = (method, params) => call(method, params, sessionId);
  const run = async (expression) => (await send('Runtime.evaluate', { expression })).result.value;
  const timed = async (work) => {
    await send('Performance.enable', { timeDomain: 'threadTicks' });
    await work();
    const { metrics } = await send('Performance.getMetrics');
    await send('Performance.disable');
    return metrics.find(({ name }) => name === 'TaskDuration').value * 1000;
  };
  await send('Page.enable');
  if (script) await send('Page.addScriptToEvaluateOnNewDocument', { source: script });
  const load = (method) =>
    timed(() => Promise.all([painted(), send(method, { url: `${origin}/grid?size=${size}` })]));
  const times = [await load('Page.navigate'), await load('Page.reload')];
  // The first batches are mostly the compiler's, and any may have a collection, so the quickest counts.
  const batches = [];
  await run('document.body.hidden = true');
  for (let batch = 0; batch < 8; batch++)
    batches.push(await timed(async () => assert(await run(`(${check})(${20_000 / size})`))));
  const hasProbe = await run("'__orielProbe' in self");
  await call('Target.disposeBrowserContext', { browserContextId });
  return { times: [...times, Math.min(...batches)], hasProbe };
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
    await visit(browser, painted, { origin }, size);
    let round = 0;
    for (; round < MIN_ROUNDS || (round < MAX_ROUNDS && results().some(isOpen)); round++) {
      for (const turn of sides.keys()) {
        const [name, side] = sides[(turn + round) % sides.length];
        const { times, hasProbe } = await visit(browser, painted, side, size);
        assert.equal(hasProbe, name !== 'none');
        for (const [at, ms] of times.entries()) runs[name][at].push(ms);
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
