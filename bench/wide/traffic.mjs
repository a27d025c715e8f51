// Recordings of each shape: commands, tools, the HTTP API, npm and the panel.

import assert from 'node:assert/strict';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { serve } from '../../tests/support/apps.mjs';
import { launchBrowser, newPage, SIGN_IN_LINK } from '../../tests/support/panel.mjs';
import { ORIEL } from '../../tests/support/paths.mjs';
import { jsonLines, tapped } from '../../tests/support/sandbox.mjs';
import { installWatch } from '../support/page.mjs';
import { SHAPES } from './shapes.mjs';
import { atBothSizes, floorOf, isWanted, Took } from './timing.mjs';
import { run, waysIn } from './ways.mjs';

/** The interface adds the same to any input of a size, so the other shapes go through MCP over stdio alone. */
const THROUGH_EVERY_WAY = ['long sessions', 'huge frames'];
const BATCH_BYTES = 4e6;

// What a feature has to read gives its floor: `index`, `store`, or the newest `call`, `session` or `pair`.
const commands = ({ last, call }) => [
  ['sessions'],
  ['sessions --json', 'index'],
  ['sessions status:failed'],
  ['sessions tool:none', 'index'],
  ['calls'],
  ['calls --json', 'store'],
  ['calls status:failed', 'index'],
  ['calls zebra', 'store'],
  ['calls kind:all'],
  ['show', 'call', [call]],
  ['frames', 'session'],
  ['stats', 'index'],
  ['check', 'store', ['is:ended']],
  ['check all.jsonl', 'store'],
  ['diff', 'pair', [last - 1, last]],
  ['export', 'store'],
  ['export --format har', 'store'],
  ['export --otlp', 'store'],
  ['capture-fixture --full', 'call', ['--call', call]],
  ['pin last'],
  ['unpin last'],
];

const tools = ({ last, call, tool }) => [
  ['list_sessions', {}],
  ['list_calls', {}],
  ['list_calls failed', { filter: 'status:failed' }, 'index'],
  ['list_calls text', { filter: 'zebra' }, 'store'],
  ['inspect_call', { id: call }, 'call'],
  ['inspect_call path', { id: call, path: 'response.id' }, 'call'],
  ['traffic_stats', {}, 'index'],
  ['check', { session: last }, 'session'],
  ['diff', { left: last - 1, right: last }, 'pair'],
  ['send_spans', {}, 'session'],
  ['replay', { call, server: 'mock', allow: [tool] }, 'session'],
  ['pin_session', { id: last, pinned: false }],
];

const views = ({ last, call }) => [
  ['Timeline', 'view=timeline', '.timeline .row[role=option]'],
  ['Waterfall', 'view=waterfall', '.waterfall .row[role=option]'],
  ['Overview', 'view=overview', '.overview .card', 'index'],
  ['Problems', 'view=problems', '.view [role=status]', 'store'],
  ['Compare', `view=compare&a=${last - 1}&b=${last}`, '.view table.figures', 'pair'],
  ['drawer', `call=${call}`, '.tree[aria-label=Response]', 'call'],
];

export async function traffic() {
  const browser = await launchBrowser();
  try {
    for (const [shape, make] of Object.entries(SHAPES)) {
      await atBothSizes('traffic', shape, async (box, scale, time) => {
        const store = await recorded(box, await make(scale));
        await timeCommands(box, store, time);
        await timeTools(box, store, time, THROUGH_EVERY_WAY.includes(shape));
        await timeApi(store, time);
        if (isWanted('traffic', shape, 'panel')) await timePanel(box, store, time, browser);
        await timeWriting(box, store, time);
      });
    }
  } finally {
    await browser.close();
  }
}

/** Posts the sessions to a server. Gives the ways in, the ids to ask about, and the floors. */
async function recorded(box, sessions) {
  const collector = await serve(box, (request, response) => request.resume().on('end', () => response.end()));
  box.env.OTEL_EXPORTER_OTLP_ENDPOINT = collector.origin;
  const mock = { command: ORIEL, args: ['mock', 'last.jsonl'] };
  writeFileSync(box.path('oriel.config.json'), JSON.stringify({ servers: { mock } }));
  const ways = await waysIn(box);
  const batches = batchesOf(sessions);
  const post = async () => {
    for (const batch of batches) await ways.http('events', batch);
  };
  await post();
  await box.text('export', '--out', 'all.jsonl');
  await box.text('export', 'last', '--out', 'last.jsonl');
  const [{ id: call, tool }] = await box.json('calls', 'method:tools/call status:ok', '-n', 1);

  const parsing = (name, sessions) => {
    const frames = sessions.flatMap(({ frames }) => frames);
    const texts = frames.map(([from, text]) => (from === 'stderr' ? JSON.stringify(text) : text));
    const bytes = texts.map((text) => Buffer.from(text));
    return floorOf(`parse ${name}`, () => bytes.forEach((frame) => void JSON.parse(frame.toString())));
  };
  const shown = await box.text('show', `${call}`, '--json');
  const floors = {
    store: parsing('all', sessions),
    session: parsing('session', sessions.slice(-1)),
    pair: parsing('both', sessions.slice(-2)),
    call: floorOf('parse call', () => JSON.parse(shown)),
    index: floorOf('SQLite', () => {
      using database = new DatabaseSync(join(box.orielHome, 'recordings.db'), { readOnly: true });
      database.prepare('SELECT tool, count(*), max(duration) FROM entries GROUP BY tool').all();
    }),
  };
  const above = (way, reads) => [ways.ways[way].floor, floors[reads]].filter(Boolean);
  return { ...ways, post, above, call, tool, last: sessions.length, frames: sessions.at(-1).frames };
}

function batchesOf(sessions) {
  const batches = [[]];
  let [at, bytes] = [Date.now() - 600_000, 0];
  for (const [index, { server, frames }] of sessions.entries()) {
    const items = frames.map(([from, text]) => ({ from, text: text.trimEnd() }));
    for (const item of [...items, { type: 'session:end' }]) {
      const json = JSON.stringify({ session: `${index}`, server, at: at++, ...item });
      bytes += json.length;
      if (bytes > BATCH_BYTES) [bytes, batches[batches.length]] = [json.length, []];
      batches.at(-1).push(json);
    }
  }
  return batches.map((batch) => `[${batch}]`);
}

async function timeCommands(box, store, time) {
  for (const [words, reads, more = []] of commands(store)) {
    await time(`oriel ${words}`, 'CLI', store.above('CLI', reads), () =>
      run(box, [ORIEL, ...words.split(' '), ...more]),
    );
  }
  const said = (side) => store.frames.flatMap(([from, text]) => (from === side ? [text] : [])).join('');
  const [input, mock] = [said('client'), [ORIEL, 'mock', 'last']];
  await time('oriel mock', 'CLI', store.above('CLI', 'session'), () => run(box, mock, { input }));
  const direct = floorOf('its server', () => run(box, mock, { input }));
  await time('oriel replay', 'CLI', [direct], () =>
    run(box, [ORIEL, 'replay', 'last', '--all', '--', ...mock]),
  );

  for (const side of ['server', 'stderr']) writeFileSync(box.path(side), said(side));
  const server = ['sh', '-c', 'cat >/dev/null; cat stderr >&2; cat server'];
  const tap = () => run(box, tapped(server, ['--home', 'tapped']), { input });
  await time('oriel tap', 'CLI', store.above('CLI', 'session'), tap);
}

async function timeTools(box, store, time, throughEveryWay) {
  const ways = Object.entries(store.ways).filter(([via]) => throughEveryWay || via === 'MCP stdio');
  for (const [via, { call, sdk }] of ways) {
    for (const [feature, args, reads] of tools(store)) {
      await time(feature, via, store.above(via, reads), () => call(feature.split(' ')[0], args));
    }
    const before = async () => jsonLines(await box.text('import', 'last.jsonl', '--json'))[0].id;
    await time('delete_session', via, store.above(via, 'session'), (id) => call('delete_session', { id }), {
      before,
    });
    if (!sdk) continue;
    await time('resources/list', via, store.above(via), () => sdk.listResources());
    await time('resources/read', via, store.above(via), () =>
      sdk.readResource({ uri: 'oriel://sessions/last' }),
    );
    const cut = async () =>
      JSON.parse(await call('list_calls', { filter: 'kind:all', limit: 1000 }))._cut?.[0];
    const next = (await cut())?.next;
    if (next) await time('read_more', via, store.above(via), () => call(next.tool, next.arguments));
  }
}

async function timeApi({ http, npm, server, above, last, call }, time) {
  await time('GET /api/sessions', 'API', above('API', 'store'), () => http('api/sessions'));
  await time('GET /events from the start', 'API', above('API', 'store'), () => eventsUntil(server, last));
  await time('listSessions', 'npm', above('CLI', 'index'), () => npm('listSessions'));
  await time('listCalls', 'npm', above('CLI', 'store'), () => npm('listCalls'));
  await time('getCall', 'npm', above('CLI', 'call'), () => npm('getCall', call));
  await time('exportSessions', 'npm', above('CLI', 'session'), () => npm('exportSessions', 'last'));
}

function eventsUntil(server, sessions) {
  const socket = new WebSocket(`${server.url.replace('http', 'ws')}events?after=0`, { headers: server.auth });
  let ended = 0;
  return new Promise((resolve, reject) => {
    socket.onclose = () => reject(new Error('the socket closed'));
    socket.onmessage = ({ data }) =>
      data.startsWith('{"type":"session:end"') && ++ended === sessions && resolve();
  }).finally(() => socket.close());
}

async function timePanel(box, store, time, browser) {
  const page = await newPage(box, browser);
  await page.addInitScript(installWatch);
  await page.goto((await store.server.process.waitFor(SIGN_IN_LINK))[0]);
  await page.locator('.row[role=option]').first().waitFor();
  const show = async (hash, selector) =>
    new Took(
      await page.evaluate(
        async ([hash, selector]) => {
          const began = performance.now();
          location.hash = hash;
          await watch.when(() => document.querySelector(selector));
          // Once it has been laid out and painted.
          await new Promise((resolve) => setTimeout(resolve));
          return performance.now() - began;
        },
        [hash, selector],
      ),
    );
  const frame = { name: 'a frame', ms: () => 1000 / 60 };
  const clear = () =>
    show('run=all&filter=tool:none', '.view:not(:has(.row[role=option], .card, table, .problem)) .empty');
  const stream = ['Stream', '', '.row[role=option]'];
  for (const [name, hash, selector, reads] of [stream, ...views(store)]) {
    const floors = [frame, ...store.above('API', reads).slice(1)];
    await time(`panel ${name}`, 'panel', floors, () => show(`run=all&${hash}`, selector), {
      before: clear,
      maxMs: 1000,
    });
  }
  await page.goto('about:blank');
}

/** These come last, since they change the store. */
async function timeWriting(box, { post, above }, time) {
  const env = { ORIEL_HOME: box.path('other') };
  const empty = () => rmSync(env.ORIEL_HOME, { recursive: true, force: true });
  const load = () => run(box, [ORIEL, 'import', 'all.jsonl'], { env });
  await time('oriel import', 'CLI', above('CLI', 'store'), load, { before: empty });
  await time('POST /events', 'API', above('API', 'store'), post, {
    before: () => box.text('prune', '--all'),
  });
  const prune = async () => assert.notEqual((await box.json('prune', '--all'))[0].sessions, 0);
  const refill = async () => (await box.json('sessions', '-n', 1)).length || post();
  await time('oriel prune', 'CLI', above('CLI', 'store'), prune, { before: refill });
}
