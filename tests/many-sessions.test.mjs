// A store of more sessions and tools than one query, or one page of the panel, takes at once.

import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { follow, launchBrowser, openPanel, press } from './support/panel.mjs';
import { initialize, reply, request, toolCall } from './support/rpc.mjs';
import { Sandbox } from './support/sandbox.mjs';
import { startServe, subscribe } from './support/serve.mjs';
import { until } from './support/until.mjs';

const TOOLS = 130;
const SESSIONS = Array.from({ length: 600 }, (_, index) => ({
  id: index + 1,
  server: `server${index % 30}`,
  tool: `tool${index % 7}`,
  fails: index % 11 === 0,
  word: index % 97 === 0 ? 'zebra' : 'horse',
}));
const box = new Sandbox();
let server;

/** Every session opens before any goes on, so that their entries are interleaved. */
before(async () => {
  const tools = Array.from({ length: TOOLS }, (_, id) => ({
    name: `tool${id}`,
    inputSchema: { type: 'object' },
  }));
  const rounds = [
    () => [['client', initialize()]],
    () => [['server', reply(0)]],
    ({ id }) =>
      id <= 30
        ? [
            ['client', request(1, 'tools/list')],
            ['server', reply(1, { tools })],
          ]
        : [],
    ({ tool, word }) => [['client', toolCall(2, tool, { word })]],
    // With these, a search takes more than one slice, and a subscriber more than one poll.
    () => Array(14).fill(['stderr', 'working']),
    ({ fails }) => [['server', reply(2, { content: [], isError: fails })]],
  ];
  const items = rounds.flatMap((framesOf) =>
    SESSIONS.flatMap((it) =>
      framesOf(it).map(([from, text]) => ({ session: `${it.id}`, server: it.server, from, text })),
    ),
  );
  server = await startServe(box);
  const ends = SESSIONS.map(({ id }) => ({ session: `${id}`, type: 'session:end' }));
  for (const batch of [items.slice(0, SESSIONS.length), items.slice(SESSIONS.length), ends]) {
    assert.equal((await server.post('events', batch)).status, 200);
  }
});
after(() => box.close());

const idsWhere = (matches) => SESSIONS.filter(matches).map(({ id }) => id);

test('filters pick the same sessions and calls as a plain search', async () => {
  for (const [filter, matches] of [
    ['tool:tool3', (it) => it.tool === 'tool3'],
    ['zebra', (it) => it.word === 'zebra'],
    ['server:server1* zebra', (it) => it.server.startsWith('server1') && it.word === 'zebra'],
    ['-server:server0 status:failed', (it) => it.server !== 'server0' && it.fails],
    ['tool:tool0 -status:failed', (it) => it.tool === 'tool0' && !it.fails],
    ['session:98 zebra', (it) => it.id === 98],
  ]) {
    const [words, expected] = [filter.split(' '), idsWhere(matches)];
    const sorted = (rows, key) => rows.map((row) => row[key]).sort((a, b) => a - b);
    assert.deepEqual(sorted(await box.json('sessions', ...words), 'id'), expected, filter);
    assert.deepEqual(sorted(await box.json('sessions', ...words, '-n', 3), 'id'), expected.slice(-3), filter);
    assert.deepEqual(sorted(await box.json('calls', ...words), 'session'), expected, filter);
  }
});

test("stats add up each server's sessions, and find the one that listed its tools", async () => {
  const { rows, definitions } = (await server.post('api/tools/traffic_stats', {})).json;
  assert.deepEqual(
    definitions.map(({ tools }) => tools),
    Array(30).fill(TOOLS),
  );
  for (const { server, tool, calls, failures } of rows.filter(({ tool }) => tool)) {
    const own = SESSIONS.filter((it) => it.server === server && it.tool === tool);
    assert.deepEqual([calls, failures], [own.length, own.filter(({ fails }) => fails).length]);
  }
});

test('a subscriber from the start hears each session end once, after its calls', async () => {
  const { events } = await subscribe(box, server, '?after=0');
  const ends = () => events.filter(({ type }) => type === 'session:end');
  await until('every end', () => ends().length >= SESSIONS.length);
  assert.deepEqual(
    ends().map(({ session }) => session),
    idsWhere(() => true),
  );
  assert(events.findLastIndex(({ type }) => type.startsWith('tool:')) < events.indexOf(ends()[0]));
});

test('the Overview draws a page of servers and of tools, and more when asked', async () => {
  const browser = await launchBrowser();
  box.defer(() => browser.close());
  const { page } = await openPanel(box, browser);
  await follow(page, 'All recordings');
  await follow(page, 'Overview');
  const costs = page.getByRole('region', { name: 'Tool definitions' });
  await costs.locator('.cost').nth(19).waitFor();
  assert.equal(await costs.locator('.cost').count(), 20);
  const parts = await costs
    .locator('.cost-bar')
    .first()
    .locator('span')
    .evaluateAll((all) => all.map(({ title }) => title));
  const others = parts.slice(100).map((title) => Number.parseInt(title, 10));
  assert.equal(
    others.reduce((sum, count) => sum + count, 100),
    TOOLS,
  );
  await press(costs, '10 more');
  await costs.locator('.cost').nth(29).waitFor();
});
