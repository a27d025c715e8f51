import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';
import { connect, textOf } from './support/clients.mjs';
import { visit } from './support/library.mjs';
import { ORIEL } from './support/paths.mjs';
import { initialize, line, MIRROR, mirrored, tapPuppet, toolCall } from './support/rpc.mjs';
import { jsonLines, Sandbox, sandbox, tapped } from './support/sandbox.mjs';
import { getting, record } from './support/scripted.mjs';
import { servers } from './support/servers.mjs';
import { until } from './support/until.mjs';

const mock = (...args) => [ORIEL, 'mock', ...args];
const mockUrl = async (box, ...args) =>
  (await box.spawn(mock(...args, '--port', '0')).waitFor(/(http\S+)\n/))[1];

/** All that a client sees of the kitchen: results, progress, questions and a subscription. */
async function cook(box, kind, target) {
  const client = await connect(box, kind, target);
  const [progress, updates] = [[], []];
  client.sdk.setNotificationHandler('notifications/resources/updated', ({ params }) =>
    updates.push(params.uri),
  );
  if (kind === 'v2-modern') await client.sdk.listen({ resourceSubscriptions: ['kitchen://menu'] });
  const results = [
    await client.listTools(),
    await client.callTool(
      'bake',
      { steps: 2, stepMs: 150 },
      { onProgress: (it) => progress.push(it.progress) },
    ),
    await client.callTool('order', { dish: 'soup' }),
    await client.callTool('suggest'),
    await client.callTool('burn'),
    await client.callTool('add_dish', { dish: 'pie' }),
    await client.callTool('add_dish', { dish: 'pie' }),
  ];
  await until('both updates', () => updates.length === 2);
  await client.close();
  return { results, progress };
}

for (const kind of ['v2-legacy', 'v2-modern']) {
  test(`the official ${kind} client sees the recorded server, over stdio and HTTP`, async (t) => {
    const box = sandbox(t);
    const real = await cook(box, kind, tapped(servers.kitchen));
    assert.deepEqual(real.progress, [1, 2]);
    await box.text('export', '--out', 'kitchen.jsonl');
    assert.deepEqual(await cook(box, kind, tapped(mock('kitchen.jsonl'))), real);
    assert.deepEqual(await cook(box, kind, await mockUrl(box, 'kitchen.jsonl')), real);
    assert.deepEqual(await box.json('check', 'last', '--skip', 'slow-call,failed-call'), []);

    const hasty = await connect(box, 'v1', mock('kitchen.jsonl'));
    await hasty.listTools();
    const asked = performance.now();
    await hasty.callTool('bake', { steps: 2, stepMs: 150 }, { onProgress() {} });
    assert(performance.now() - asked >= 19, 'the response did not give the progress a head start');

    // A client of either era finds its way in, and a call that is made once more gets the last answer again.
    for (const other of ['v1', 'v2-auto']) {
      const client = await connect(box, other, await mockUrl(box, 'kitchen.jsonl', '--latency'));
      const [counts, updates] = [[], []];
      if (other === 'v1' && kind === 'v2-modern') {
        client.sdk.fallbackNotificationHandler = ({ params }) => updates.push(params.uri);
        await client.sdk.subscribeResource({ uri: 'kitchen://menu' });
      }
      for (const _ of [1, 2, 3])
        counts.push(textOf(await client.callTool('add_dish', { dish: 'pie' })).match(/\d/)[0]);
      assert.deepEqual(counts, ['3', '4', '4']);
      if (other === 'v1' && kind === 'v2-modern')
        await until('an update', () => updates[0] === 'kitchen://menu');
      const began = performance.now();
      await client.callTool('bake', { stepMs: 150, steps: 2 });
      assert(performance.now() - began > 280, 'the recorded latency was not kept');
      assert.equal(textOf(await client.callTool('order', { dish: 'soup' })), textOf(real.results[2]));
      assert.equal(textOf(await client.callTool('suggest')), textOf(real.results[3]));
    }
  });
}

test('a call that was cancelled waits to be cancelled, and an older client gets its revision', async (t) => {
  const box = sandbox(t);
  const [hold, echo] = [toolCall(1, 'hold'), toolCall(2, 'echo', { text: 'hi' })];
  const cancel = line({ method: 'notifications/cancelled', params: { requestId: 1 } });
  await (await tapPuppet(box)).end(initialize() + hold + cancel + echo);

  const played = async (last) => {
    const server = box.spawn(mock('last'));
    server.write(initialize().replace('2025-11-25', '2025-03-26') + hold + echo);
    await server.waitFor(/"hi"/);
    await server.end(last);
    return jsonLines(server.stdout).map(({ id, result, error }) => [
      id,
      error?.code ?? result.protocolVersion,
    ]);
  };
  const answered = [
    [0, '2025-03-26'],
    [2, undefined],
  ];
  assert.deepEqual(await played(cancel), answered);
  assert.deepEqual(await played(), [...answered, [1, -32603]]);
});

test('requests that few parsers take whole are still told apart', async (t) => {
  const box = sandbox(t);
  const texts = ['"one \\ud83d"', '"two \\ud83d"', '100000000000000000001', '100000000000000000002'];
  const asking = (order) =>
    order.map((n) => toolCall(n, 'echo', { text: 0 }).replace(':0}', `:${texts[n]}}`)).join('');
  await box.run(tapped(MIRROR), { input: asking([0, 1, 2, 3]) });
  const { stdout } = await box.run(mock('last'), { input: asking([3, 1, 2, 0]) });
  assert.equal(stdout, mirrored(asking([3, 1, 2, 0])));
});

describe('matching and injecting', () => {
  const box = new Sandbox();
  after(() => box.close());
  before(() => visit(box, 1));
  async function ask(flags, ...requests) {
    const { code, stdout, stderr } = await box.run(mock('1', ...flags), {
      input: initialize() + requests.join(''),
    });
    assert.equal(code, 0, stderr);
    const replies = jsonLines(stdout);
    assert.equal(replies.find(({ id }) => id === 0).result.serverInfo.name, 'library');
    return replies.filter(({ id }) => id !== 0);
  }

  test('a masked argument matches any value, and an unknown request names the nearest', async () => {
    const replies = await ask(
      [],
      toolCall('a', 'account', { password: 'another one', reader: 'bob' }),
      toolCall('b', 'account', { password: 'another one', reader: 'eve' }),
      toolCall('c', 'find', { title: 'Ulyses' }),
      toolCall('d', 'account', { reader: 'bob' }),
      'not JSON\n',
    );
    const reply = (id) => replies.find((it) => it.id === id);
    assert.equal(textOf(reply('a').result), '{"reader":"bob","api_key":"[redacted]"}');
    assert.deepEqual([reply('b').error.code, reply('d').error.code], [-32602, -32602]);
    assert.match(reply('c').error.message, /The nearest is tools\/call .*"find".*"Ulysses"/);
    assert.equal(reply(null).error.code, -32700);
  });

  test('delays and errors go where they are aimed, and a seed repeats them', async () => {
    const [emma, lend] = [
      (id) => toolCall(id, 'find', { title: 'Emma' }),
      toolCall(2, 'lend', { title: 'Emma' }),
    ];
    const aimed = await ask(['--delay', 'find=200ms', '--error-rate', 'lend=1'], emma(1), lend);
    assert.deepEqual(
      aimed.map(({ id, error }) => [id, error?.code]),
      [
        [2, -32603],
        [1, undefined],
      ],
    );

    const many = Array.from({ length: 100 }, (_, index) => emma(index + 1));
    const failed = async (seed) =>
      (await ask(['--error-rate', '0.3', '--seed', seed], ...many))
        .filter((it) => it.error)
        .map(({ id }) => id);
    const first = await failed('7');
    assert(first.length > 15 && first.length < 45, `${first.length} of 100 failed`);
    assert.deepEqual(await failed('7'), first);
    assert.notDeepEqual(await failed('8'), first);
    assert.match(
      (await box.oriel(['mock', '1', '--delay', 'fnd=1s'])).stderr,
      /no tool or method "fnd".*"find"/,
    );
  });

  test('over HTTP it refuses web pages, and each session starts anew', async () => {
    const url = await mockUrl(box, '1');
    const post = (headers) => fetch(url, { method: 'POST', headers, body: initialize() });
    assert.equal((await post({ origin: 'https://example.com' })).status, 403);
    assert.equal((await post({ 'mcp-session-id': 'unknown' })).status, 404);
    const ids = [await post(), await post()].map(({ headers }) => headers.get('mcp-session-id'));
    assert(ids[0] && ids[0] !== ids[1]);
  });
});

test('a long number is matched and named with all its digits, beside a mask too', async (t) => {
  const box = sandbox(t);
  const args = (end, password) => `{"n":1844674407370955161${end},"password":"${password}"}`;
  await record(box, [getting(args(7, 'first-guess-1'), '{"found":true}')]);
  const call = (end) =>
    `{"jsonrpc":"2.0","id":${end},"method":"tools/call","params":${getting(args(end, 'other-guess-2'))[1]}}\n`;
  const [same, other] = (await box.oriel(['mock', 'last'], { input: call(7) + call(6) })).stdout.split('\n');
  assert.deepEqual(JSON.parse(same).result, { found: true });
  assert.match(JSON.parse(other).error.message, /nearest is .*"n":18446744073709551617,/);
  assert.match(other, /"nearest":.*"n":18446744073709551617,/);
});

test('a mask does not make the official client throw over an output schema', async (t) => {
  const box = sandbox(t);
  const results = {
    pin: [{ type: 'number' }, 560001],
    sessionId: [{ type: 'string', format: 'uuid' }, '0f8fad5b-d9cb-469f-a165-70867728950e'],
    token: [{ type: 'string' }, 'tulip-81x'],
  };
  const tools = Object.entries(results).map(([name, [schema]]) => ({
    name,
    inputSchema: { type: 'object' },
    outputSchema: { type: 'object', properties: { [name]: schema } },
  }));
  const calls = Object.entries(results).map(([name, [, value]]) => [
    'tools/call',
    JSON.stringify({ name }),
    JSON.stringify({ content: [], structuredContent: { [name]: value } }),
  ]);
  await record(box, [['tools/list', '{}', JSON.stringify({ tools })], ...calls]);
  const { sdk } = await connect(box, 'v1', mock('last'));
  const listed = (await sdk.listTools()).tools;
  assert.deepEqual(
    listed.map((it) => it.outputSchema),
    [undefined, undefined, tools[2].outputSchema],
  );
  for (const { name } of tools)
    assert.deepEqual((await sdk.callTool({ name })).structuredContent, { [name]: '[redacted]' });
});
