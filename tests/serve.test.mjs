// `oriel serve`: access, the API and events.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { existsSync, readFileSync, rmSync, statSync } from 'node:fs';
import { request } from 'node:http';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { test } from 'node:test';
import { ORIEL } from './support/paths.mjs';
import { ask, initialize, puppet, tapPuppet, toolCall } from './support/rpc.mjs';
import { sandbox, tapped } from './support/sandbox.mjs';
import { send, startServe, subscribe, UPGRADE } from './support/serve.mjs';
import { calls, only, record, sessions } from './support/store.mjs';

const JSON_RPC = { 'content-type': 'application/json', accept: 'application/json, text/event-stream' };
/** Each with the status that it gives to someone who is let in. */
const ROUTES = [
  ['__mcp', 200, { method: 'POST', headers: JSON_RPC, body: initialize() }],
  ['__mcp', 400, { headers: JSON_RPC }],
  ['__mcp', 400, { method: 'DELETE' }],
  ['api/tools', 200, {}],
  ['api/tools/list_calls', 200, { method: 'POST' }],
  ['api/sessions', 200, {}],
  ['events', 200, { method: 'POST', body: [] }],
  ['events', 101, { headers: UPGRADE }],
];

async function assertEveryRoute(server, headers, expected) {
  for (const [path, admitted, options] of ROUTES) {
    const { status } = await send(server.url + path, {
      ...options,
      headers: { ...options.headers, ...headers },
    });
    assert.equal(status, expected ?? admitted, `${options.method ?? 'GET'} ${path} ${Object.keys(headers)}`);
  }
}

test('every route needs the token, and refuses a foreign Origin or Host', async (t) => {
  const server = await startServe(sandbox(t), [
    '--base',
    '/oriel/',
    '--allowed-origin',
    'https://front.test',
  ]);
  const { auth } = server;
  await assertEveryRoute(server, auth);
  await assertEveryRoute(server, { ...auth, origin: server.origin });
  await assertEveryRoute(server, { ...auth, origin: 'https://front.test', host: 'front.test' });
  await assertEveryRoute(server, { 'sec-websocket-protocol': `oriel, bearer.${server.token}` });
  for (const authorization of [
    undefined,
    'Bearer ',
    'Bearer wrong',
    `${auth.authorization}x`,
    server.token,
  ]) {
    await assertEveryRoute(server, authorization ? { authorization } : {}, 401);
  }
  for (const foreign of [
    { origin: 'https://other.test' },
    { origin: 'http://127.0.0.1:1' },
    { origin: 'null' },
    { host: `rebound.test:${new URL(server.url).port}` },
  ]) {
    await assertEveryRoute(server, { ...auth, ...foreign }, 403);
  }
  assert.equal((await send(`${server.origin}/api/sessions`, { headers: auth })).status, 404);
});

test('--no-auth needs a same-origin request, and loopback', async (t) => {
  const box = sandbox(t);
  const server = await startServe(box, ['--no-auth']);
  await assertEveryRoute(server, { origin: server.origin });
  await assertEveryRoute(server, { 'sec-fetch-site': 'same-origin' });
  for (const headers of [
    {},
    { 'sec-fetch-site': 'same-site' },
    { origin: 'null' },
    { origin: 'https://other.test' },
  ]) {
    await assertEveryRoute(server, headers, 403);
  }
  const { code, stderr } = await box.oriel(['serve', '--no-auth', '--host', '0.0.0.0', '--port', '0']);
  assert.equal(code, 2);
  assert.match(stderr, /refused off loopback/);
});

test('the token is private, reused, renewed by deleting it, and can be given', async (t) => {
  const box = sandbox(t);
  const file = join(box.orielHome, 'token');
  const given = await startServe(box, [], { env: { ORIEL_MCP_TOKEN: 'from-the-environment' } });
  assert.equal((await given.get('api/tools')).status, 200);
  const elsewhere = await startServe(box, [], { env: { ORIEL_MCP_TOKEN_FILE: box.path('keys/mine') } });
  assert.equal((await elsewhere.get('api/tools')).status, 200);
  assert(!existsSync(file));

  const [first, second] = await Promise.all([startServe(box), startServe(box)]);
  assert.equal(first.token, second.token);
  assert.equal(statSync(file).mode & 0o777, 0o600);
  await first.process.waitFor(new RegExp(file));
  for (const { process, token } of [given, first]) assert(!(process.stdout + process.stderr).includes(token));
  rmSync(file);
  assert.equal((await first.get('api/tools')).status, 401);
  assert.notEqual(readFileSync(file, 'utf8').trim(), first.token);
});

test('a taken port is replaced only if it was not asked for, and links follow the one in use', async (t) => {
  const box = sandbox(t);
  const squatter = createServer().listen(6898, '127.0.0.1');
  box.defer(() => squatter.close());
  // If something else holds the port already, it is just as taken.
  await once(squatter, 'listening').catch((error) => assert.equal(error.code, 'EADDRINUSE'));
  assert.match((await box.oriel(['serve', '--port', '6898'])).stderr, /port 6898 is in use/);

  const server = box.spawn([ORIEL, 'serve', '--no-open']);
  const [, url] = await server.waitFor(/(http:\S+\/)__mcp\n/);
  const link = async () => only(await box.json('call', 'list_calls', '{"filter":"tool:a b"}')).panel;
  assert.notEqual(new URL(url).port, '6898');
  assert.equal(await link(), `${url}#filter=tool%3Aa%20b`);
  server.kill('SIGKILL');
  await server.exited;
  assert.equal(await link(), undefined);
});

test('oversized and deeply nested bodies are refused', async (t) => {
  const server = await startServe(sandbox(t));
  const headers = { ...server.auth, ...JSON_RPC };
  const deep = `${'['.repeat(100_000)}${']'.repeat(100_000)}`;
  for (const [path, body] of [
    ['events', `{"session":1,"from":"client","message":${deep}}`],
    ['api/tools/list_calls', `{"filter":${deep}}`],
    ['__mcp', toolCall(1, 'list_calls', { filter: 'DEEP' }).replace('"DEEP"', deep)],
  ]) {
    assert.equal((await send(server.url + path, { method: 'POST', headers, body })).status, 400, path);
    // The length alone decides, before any of the body is sent.
    const announced = request(server.url + path, {
      method: 'POST',
      headers: { ...headers, 'content-length': 2 ** 30 },
    });
    announced.on('error', () => {}).flushHeaders();
    assert.equal((await once(announced, 'response'))[0].statusCode, 413, path);
    announced.destroy();
  }
  assert.equal((await server.post('api/tools/list_calls', { limit: 'x' })).status, 400);
  assert.equal((await server.post('api/tools/nope')).status, 404);
  assert.equal((await server.get('api/sessions?filter=staus:ok')).status, 400);
});

test('the WebSocket gives all eight events from any tap, masked', async (t) => {
  const box = sandbox(t);
  const server = await startServe(box);
  const [plain, raw] = [await subscribe(box, server), await subscribe(box, server, '?raw=1')];
  const tap = await tapPuppet(box, { flags: ['--call-timeout', '1s', '--name', 'shop'] });
  await ask(tap, toolCall(1, 'echo', { text: 'hi', password: 'hunter22' }));
  await plain.until('tool:end');
  tap.write(toolCall(2, 'hold'));
  await plain.until('tool:error');
  await tap.end(toolCall(3, 'crash', { stderr: 'gone\n', code: 1 }));
  await Promise.all([plain.until('session:end'), raw.until('session:end')]);

  const story = plain.events.map(({ type, tool, status }) => [type, tool, status].filter(Boolean).join(' '));
  assert.deepEqual(story.slice(0, 7), [
    'snapshot',
    'session:start',
    'server:connected',
    'tool:start echo',
    'tool:end echo',
    'tool:start hold',
    'tool:error hold timeout',
  ]);
  assert.deepEqual(story.slice(7, -2).toSorted(), [
    'tool:error crash abandoned',
    'tool:error hold abandoned',
    'tool:start crash',
  ]);
  assert.partialDeepStrictEqual(plain.events.at(-2), {
    type: 'server:disconnected',
    exitCode: 1,
    crashed: true,
  });
  assert.partialDeepStrictEqual(plain.events.at(-1), { type: 'session:end', server: 'shop', calls: 3 });
  const ended = plain.events[4];
  assert.deepEqual([ended.arguments.password, ended.result.content[0].text], ['[redacted]', 'hi']);
  assert.equal(ended.latencyMs, (await calls(box))[0].durationMs);
  const frames = raw.events.filter(({ type }) => type === 'raw:message');
  assert.deepEqual(
    frames.map(({ from, message }) => `${from} ${message.id}`),
    ['client 1', 'server 1', 'client 2', 'client 3'],
  );
  assert.doesNotMatch(JSON.stringify(raw.events), /hunter22/);

  // The same events, posted, give the same calls.
  assert.equal((await server.post('events', plain.events.slice(1))).status, 200);
  const outline = async (session) => (await calls(box, session)).map(({ tool, status }) => [tool, status]);
  assert.deepEqual(await outline('session:2'), await outline('session:1'));
});

test('a late or reconnecting subscriber misses nothing, across a restart', async (t) => {
  const box = sandbox(t);
  const first = await startServe(box);
  const early = await subscribe(box, first);
  const tap = await tapPuppet(box);
  tap.write(toolCall(1, 'hold'));
  const { cursor, call } = await early.until('tool:start', (event) => event.cursor);
  first.process.kill('SIGTERM');
  assert.deepEqual(await first.process.exited, { code: 0, signal: null });
  await tap.end(toolCall(2, 'release'));

  const second = await startServe(box);
  const back = await subscribe(box, second, `?after=${cursor}`);
  await back.until('session:end');
  assert.deepEqual(
    back.events.map(({ type, tool }) => `${type} ${tool ?? ''}`.trim()),
    [
      'snapshot',
      'tool:end hold',
      'tool:start release',
      'tool:end release',
      'server:disconnected',
      'session:end',
    ],
  );
  assert.equal(back.events[1].call, call);
  const { snapshot } = await subscribe(box, second);
  assert.deepEqual(
    [snapshot.sessions.length, snapshot.calls.map(({ tool }) => tool)],
    [1, ['hold', 'release']],
  );
});

test('a subscriber that reads nothing holds up neither the others nor the wire', async (t) => {
  const box = sandbox(t);
  const server = await startServe(box);
  const stuck = request(`${server.url}events?raw=1`, { headers: { ...server.auth, ...UPGRADE } }).end();
  const [, socket] = await once(stuck, 'upgrade');
  box.defer(() => socket.destroy());
  const healthy = await subscribe(box, server);
  await record(box, 400, { text: '0123456789 '.repeat(1000) });
  await healthy.until('session:end');
  assert.equal(healthy.events.filter(({ type }) => type === 'tool:end').length, 400);
});

test('POST /events records frames and events, all of a batch or none', async (t) => {
  const box = sandbox(t);
  const server = await startServe(box);
  const session = 'my-app';
  const frame = {
    session,
    server: 'shop',
    from: 'client',
    message: JSON.parse(toolCall(1, 'find', { token: 'hunter22' })),
  };
  const refused = await server.post('events', [frame, { session, type: 'tool:stat' }]);
  assert.equal(refused.status, 400);
  assert.match(refused.json.error, /item 1: "tool:stat" is not a type/);
  assert.equal(
    (await server.post('events', { session, type: 'tool:end', call: 1, latencyMs: -5 })).status,
    400,
  );
  assert.deepEqual(await sessions(box), []);

  assert.deepEqual((await server.post('events', frame)).json, { accepted: 1, sessions: { [session]: 1 } });
  await server.post('events', [
    { session, from: 'server', text: '{"jsonrpc":"2.0","id":1,"result":{"n":12345678901234567890123}}' },
    { session, type: 'tool:error', call: 'b', tool: 'buy', error: 'sold out', latencyMs: 40 },
    { session, type: 'tool:start', call: 'c', tool: 'pay' },
    {
      session,
      type: 'tool:error',
      call: 'c',
      status: 'cancelled',
      error: { message: 'too dear' },
      latencyMs: 30,
    },
    { session, type: 'session:end' },
  ]);
  assert.match(await box.text('show', 'last'), /too dear/);
  const { json, text } = await server.get('api/sessions');
  const exported = only(json.sessions);
  assert.partialDeepStrictEqual(exported.session, { server: 'shop', status: 'ended', transport: 'external' });
  assert.partialDeepStrictEqual(exported.calls, [
    { tool: 'find', status: 'ok', request: { params: { arguments: { token: '[redacted]' } } } },
    { tool: 'buy', status: 'error', durationMs: 40, response: { error: { message: 'sold out' } } },
    { tool: 'pay', status: 'cancelled', durationMs: 30 },
  ]);
  assert.match(text, /12345678901234567890123/);
  await box.run(tapped(puppet()), { input: initialize() });
  assert.equal(only((await server.get('api/sessions?filter=status:failed')).json.sessions).calls.length, 1);
});
