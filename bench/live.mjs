// The live inspector on pages of 50 and 5,000 components: `snapshot` and the first answer beside two browser
// servers and a bare Chromium.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { connect, textOf } from '../tests/support/clients.mjs';
import { BROWSER, built, filesOf, listen, SHOP } from '../tests/support/live.mjs';
import { NODE, ORIEL, ROOT } from '../tests/support/paths.mjs';
import { withSandbox } from '../tests/support/sandbox.mjs';
import { figure, median, printTable, printTargets } from './support/report.mjs';

const ROUNDS = Number(process.env.BENCH_ROUNDS ?? 5);
const CONFINED = '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1';
const bin = (name) => [NODE, join(ROOT, 'node_modules/.bin', name)];
// Otherwise one peer would call its makers.
const env = { CHROME_DEVTOOLS_MCP_NO_USAGE_STATISTICS: '1', CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS: '1' };

const SERVERS = {
  oriel: {
    command: [ORIEL, 'mcp', '--root', SHOP],
    open: 'open_page',
    snapshot: 'snapshot',
    shows: /shop-cell/,
  },
  '@playwright/mcp': {
    command: [
      ...bin('playwright-mcp'),
      '--headless',
      '--isolated',
      '--no-sandbox',
      '--executable-path',
      BROWSER,
    ],
    open: 'browser_navigate',
    snapshot: 'browser_snapshot',
    shows: /Cell 47/,
  },
  'chrome-devtools-mcp': {
    command: [
      ...bin('chrome-devtools-mcp'),
      ...['--headless', '--isolated', '--no-performance-crux', '--executablePath', BROWSER],
      ...['--chromeArg=--no-sandbox', `--chromeArg=${CONFINED}`],
    ],
    open: 'new_page',
    snapshot: 'take_snapshot',
    argumentsAfter: (opened) => ({ pageId: Number(/(\d+):.*\[selected\]/.exec(opened)[1]) }),
    shows: /Cell 47/,
  },
};

async function timed(work) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

/** The first answer is the first snapshot that shows the app. */
const tryServer = ({ command, open, snapshot, shows, argumentsAfter = () => ({}) }, url) =>
  withSandbox(async (box) => {
    Object.assign(box.env, env, { ORIEL_BROWSER: BROWSER });
    let look;
    const first = await timed(async () => {
      const client = await connect(box, 'v1', command);
      const opened = await client.callTool(open, { url });
      assert(!opened.isError, textOf(opened));
      look = async () => {
        const result = await client.callTool(snapshot, argumentsAfter(textOf(opened)));
        assert(!result.isError, textOf(result));
        return shows.test(textOf(result));
      };
      for (let tries = 0; !(await look()); tries++) assert(tries < 50, `${snapshot} never showed the app`);
    });
    const snapshots = [];
    for (let count = 0; count < 5; count++) snapshots.push(await timed(async () => assert(await look())));
    return { first, snapshot: median(snapshots) };
  });

/** From spawn until the page says that it has rendered, with nothing attached to the browser. */
const tryBare = (files, size) =>
  withSandbox(async (box) => {
    const rendered = Promise.withResolvers();
    const beacon = `<script>new MutationObserver((_, it) => document.querySelector('shop-cell button') && (it.disconnect(), fetch('/rendered'))).observe(document, { subtree: true, childList: true })</script>`;
    const index = readFileSync(join(files, 'index.html'), 'utf8').replace('</head>', `${beacon}</head>`);
    const origin = await listen(box, (request, response) => {
      if (request.url === '/rendered') rendered.resolve();
      if (!request.url.startsWith('/grid')) return filesOf(files)(request, response);
      response.writeHead(200, { 'content-type': 'text/html' }).end(index);
    });
    const flags = [
      '--headless',
      '--no-sandbox',
      '--disable-gpu',
      '--no-first-run',
      '--disable-background-networking',
      CONFINED,
    ];
    const first = await timed(() => {
      box.spawn([BROWSER, ...flags, `--user-data-dir=${box.path('profile')}`, `${origin}/grid?size=${size}`]);
      return rendered.promise;
    });
    return { first };
  });

const medianOf = (runs, key) => median(runs.map((run) => run[key] ?? NaN));
const targets = [];
const files = await built();
for (const size of [50, 5000]) {
  await withSandbox(async (box) => {
    const url = `${await listen(box, filesOf(files))}/grid?size=${size}`;
    const runs = Object.fromEntries([...Object.keys(SERVERS), 'bare Chromium'].map((name) => [name, []]));
    for (let round = 0; round < ROUNDS; round++) {
      for (const [name, server] of Object.entries(SERVERS)) runs[name].push(await tryServer(server, url));
      runs['bare Chromium'].push(await tryBare(files, size));
    }
    const results = Object.entries(runs).map(([name, all]) => ({
      name,
      first: medianOf(all, 'first'),
      snapshot: medianOf(all, 'snapshot'),
    }));
    printTable([
      [`${size} components`, 'spawn to first answer', 'snapshot'],
      ...results.map((it) => [it.name, figure(it.first, ' ms'), figure(it.snapshot, ' ms')]),
    ]);
    const [oriel, ...peers] = results;
    const bare = peers.pop();
    const speed = (key) => Math.min(...peers.map((it) => it[key])) / oriel[key];
    targets.push(
      { name: `${size}: snapshot against the faster peer`, value: speed('snapshot'), unit: 'x', atLeast: 2 },
      // Either of the two meets the target.
      speed('first') >= 2
        ? {
            name: `${size}: first answer against the faster peer`,
            value: speed('first'),
            unit: 'x',
            atLeast: 2,
          }
        : {
            name: `${size}: first answer over bare Chromium`,
            value: oriel.first / bare.first,
            unit: 'x',
            atMost: 1.15,
          },
    );
  });
}
printTargets(targets);
