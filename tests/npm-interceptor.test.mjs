// TransportInterceptor on the SDKs' transports, in this process.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { after, test } from 'node:test';
import * as v2 from '@modelcontextprotocol/client';
import { StdioClientTransport as StdioV2 } from '@modelcontextprotocol/client/stdio';
import { NodeStreamableHTTPServerTransport } from '@modelcontextprotocol/node';
import { Client as ClientV1 } from '@modelcontextprotocol/sdk/client/index.js';
import { SSEClientTransport as SseV1 } from '@modelcontextprotocol/sdk/client/sse.js';
import { StdioClientTransport as StdioV1 } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport as HttpV1 } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { InMemoryTransport } from '@modelcontextprotocol/sdk/inMemory.js';
import { McpServer as ServerV1 } from '@modelcontextprotocol/sdk/server/mcp.js';
import { McpServer as ServerV2 } from '@modelcontextprotocol/server';
import * as oriel from '../npm/src/index.ts';
import { MODERN, textOf } from './support/clients.mjs';
import { ORIEL } from './support/paths.mjs';
import { Sandbox } from './support/sandbox.mjs';
import { serveHttp, servers } from './support/servers.mjs';
import { until } from './support/until.mjs';

const { TransportInterceptor } = oriel;
const INFO = { name: 'tester', version: '1.0.0' };
const TYPES = [
  ...['session:start', 'server:connected', 'tool:start', 'tool:end'],
  ...['tool:error', 'raw:message', 'server:disconnected', 'session:end'],
];

const box = new Sandbox();
Object.assign(process.env, box.env, { ORIEL_BIN: ORIEL });
after(() => box.close());

const stdio = (Stdio, [command, ...args]) => new Stdio({ command, args, env: box.env, stderr: 'ignore' });
const say = (text) => ({ content: [{ type: 'text', text }] });
const summary = (calls) =>
  calls.map(({ from, method, tool, status }) => `${from} ${tool ?? method} ${status}`);

function heardBy(transport) {
  const events = [];
  for (const type of TYPES) transport.on(type, (event) => events.push(event));
  return events;
}

async function connected(client, transport) {
  box.defer(() => client.close());
  await client.connect(transport);
  return client;
}

/** A v1 client and server in memory, each behind an interceptor. `release()` answers the tool `wait`. */
async function inMemory(options) {
  const [near, far] = InMemoryTransport.createLinkedPair().map((it) => new TransportInterceptor(it, options));
  const [events, server] = [heardBy(near), new ServerV1({ name: 'memory', version: '1' })];
  const { promise, resolve } = Promise.withResolvers();
  server.registerTool('wait', {}, () => promise);
  server.registerTool('hello', {}, () => say('line\u2028break'));
  await server.connect(far);
  const client = await connected(new ClientV1(INFO), near);
  return { near, far, client, events, release: () => resolve(say('late')) };
}

test('gives the eight events in order, masked, and reads the session back', async () => {
  const transport = new TransportInterceptor(stdio(StdioV1, servers.kitchen), { captureRaw: true });
  const events = heardBy(transport);
  const client = await connected(new ClientV1(INFO), transport);
  assert.ok(transport instanceof TransportInterceptor && transport instanceof StdioV1);
  assert.equal(typeof transport.pid, 'number');
  const args = { text: 'hi', password: 'hunter22' };
  const echoed = client.callTool({ name: 'echo', arguments: args });
  assert.equal(textOf(await echoed), 'hi');
  args.text = 'changed afterwards';
  await client.callTool({ name: 'burn' });
  await client.close();

  const [raw, others] = [true, false].map((is) =>
    events.filter(({ type }) => (type === 'raw:message') === is),
  );
  assert.deepEqual(
    others.map(({ type }) => type),
    [...TYPES.slice(0, 4), 'tool:start', 'tool:error', ...TYPES.slice(-2)],
  );
  assert.equal(raw.map(({ from }) => from[0]).join(''), 'csccscs');
  assert.deepEqual(others[3].arguments, { text: 'hi', password: '[redacted]' });
  assert.deepEqual([others[3].result, others[3].server], [say('hi'), 'kitchen']);
  assert.equal(others[5].error.message, 'The toast is burnt.');

  const session = await transport.getSession();
  assert.partialDeepStrictEqual(session, { transport: 'stdio', client: INFO, endedBy: 'client', frames: 7 });
  assert.deepEqual(await oriel.listSessions('server:kitchen'), await box.json('sessions', 'server:kitchen'));
  assert.deepEqual(summary(await transport.listCalls('status:failed')), ['client burn error']);
  const revealed = await oriel.getCall(others[3].call, { reveal: true });
  assert.deepEqual(revealed.request.params.arguments, { text: 'hi', password: 'hunter22' });
  assert.equal(await transport.exportSession(), await box.text('export', String(session.id)));
  await oriel.exportSessions('last', { out: box.path('last.har') });
  assert.equal(JSON.parse(readFileSync(box.path('last.har'))).log.entries.length, 3);
  await assert.rejects(oriel.listCalls('status:fialed'), /fialed/);
  await assert.rejects(oriel.prune({}), /required/);
  assert.equal((await oriel.prune({ filter: `session:${session.id}` })).sessions, 1);
  await assert.rejects(transport.getSession(), /there is no session/);
});

test('is a drop-in for each client transport of both SDKs', async () => {
  const [http, sse] = await Promise.all([serveHttp(box, 'kitchen'), serveHttp(box, 'everythingSse')]);
  const url = ({ url }) => new URL(`${url}?token=hunter22`);
  const auto = () => new v2.Client(INFO, { versionNegotiation: { mode: 'auto' } });
  const cases = [
    ['stdio', auto(), stdio(StdioV2, servers.kitchen), MODERN],
    ['http', auto(), new v2.StreamableHTTPClientTransport(url(http)), MODERN],
    ['sse', new v2.Client(INFO), new v2.SSEClientTransport(url(sse))],
    ['http', new ClientV1(INFO), new HttpV1(url(http))],
    ['sse', new ClientV1(INFO), new SseV1(url(sse))],
  ];
  const check = async ([kind, client, inner, protocol = '2025-11-25']) => {
    const transport = new TransportInterceptor(inner, { serverId: 'named' });
    await connected(client, transport);
    const result = await client.callTool({ name: 'echo', arguments: { text: 'hi', message: 'hi' } });
    assert.match(textOf(result), /hi/);
    if (kind === 'http') assert.equal(inner.protocolVersion, protocol);
    await client.close();
    const session = await transport.getSession();
    assert.partialDeepStrictEqual(session, {
      server: 'named',
      transport: kind,
      protocol,
      failures: 0,
      notes: [],
    });
    assert.deepEqual(summary(await transport.listCalls('tool:echo')), ['client echo ok']);
    assert.doesNotMatch(await transport.exportSession({ reveal: true }), /hunter22/);
  };
  await Promise.all(cases.map(check));
});

test("wraps a server's transport, and keeps its members and callbacks", async () => {
  const inner = new NodeStreamableHTTPServerTransport({ sessionIdGenerator: () => 'one' });
  let closes = 0;
  inner.onclose = () => closes++;
  const transport = new TransportInterceptor(inner);
  const server = new ServerV2({ name: 'wrapped', version: '1' });
  server.registerTool('who', {}, ({ sessionId, http }) => say(`${sessionId} ${http.req.method}`));
  await server.connect(transport);
  const http = createServer((request, response) => transport.handleRequest(request, response));
  await once(http.listen(0, '127.0.0.1'), 'listening');
  box.defer(() => http.close().closeAllConnections());

  const near = new HttpV1(new URL(`http://127.0.0.1:${http.address().port}/`));
  const client = await connected(new ClientV1(INFO), near);
  assert.equal(textOf(await client.callTool({ name: 'who' })), 'one POST');
  await server.server.ping();
  await near.terminateSession();
  assert.equal(closes, 1);
  assert.partialDeepStrictEqual(await transport.getSession(), {
    server: 'wrapped',
    client: INFO,
    endedBy: 'client',
  });
  assert.deepEqual(summary(await transport.listCalls()), [
    'client initialize ok',
    'client who ok',
    'server ping ok',
  ]);
});

test('finds a pending call, times it out, and with record: false leaves the store alone', async () => {
  process.env.ORIEL_HOME = box.path('untouched');
  const { near, far, client, events, release } = await inMemory({ record: false, callTimeoutMs: 200 });
  process.env.ORIEL_HOME = box.orielHome;
  const waiting = client.callTool({ name: 'wait' });
  await until('the timeout', () => events.find(({ status }) => status === 'timeout'));
  for (const side of [near, far]) assert.equal((await side.getPendingCall(1)).request.params.name, 'wait');
  assert.deepEqual(
    [await near.getPendingCall('1'), await near.getPendingCall(1, 'server')],
    [undefined, undefined],
  );
  release();
  await waiting;
  assert.equal(await near.getPendingCall(1), undefined);
  assert.deepEqual(
    events.slice(2).map(({ type }) => type),
    ['tool:start', 'tool:error', 'tool:end'],
  );
  assert.ok(!existsSync(box.path('untouched')));
  assert.deepEqual(await oriel.listSessions('server:memory'), []);
});

test('a listener hears its own session from when it is added, and its failure is only a warning', async () => {
  const { near, far, client, events } = await inMemory();
  await client.callTool({ name: 'hello' });
  const [late, warnings] = [heardBy(far), []];
  process.on('warning', ({ message }) => warnings.push(message));
  const removed = () => assert.fail('it was removed');
  near.on('tool:start', () => assert.fail('thrown')).on('tool:end', async () => assert.fail('rejected'));
  near.on('tool:end', removed).off('tool:end', removed);
  await client.callTool({ name: 'hello' });
  const { id } = await far.getSession();
  assert.deepEqual(
    late.map(({ type, session }) => [type, session]),
    ['tool:start', 'tool:end'].map((type) => [type, id]),
  );
  assert.deepEqual(events.at(-1).result, say('line\u2028break'));
  await until('two warnings', () => warnings.length >= 2);
  assert.deepEqual(warnings, [
    'a tool:start listener failed: thrown',
    'a tool:end listener failed: rejected',
  ]);
  assert.throws(() => near.on('tool:ended', removed), /no event "tool:ended"/);
  assert.throws(() => new TransportInterceptor(near, { callTimeoutMs: 0 }), /callTimeoutMs/);
});

test('says why a server did not start or died', async () => {
  const dying = ['sh', '-c', 'read request; exit 3'];
  const endings = [[box.path('missing')], dying].map(async (command) => {
    const transport = new TransportInterceptor(stdio(StdioV1, command));
    await assert.rejects(new ClientV1(INFO).connect(transport), /ENOENT|Connection closed/);
    return transport.getSession();
  });
  const [missing, died] = await Promise.all(endings);
  assert.match(missing.ending, /did not start: spawn .*missing ENOENT/);
  assert.partialDeepStrictEqual(
    [missing, died],
    [{ crashed: true }, { crashed: true, exitCode: 3, abandoned: 1 }],
  );
});

test('knows a server that speaks first, and passes on what is not JSON', async () => {
  const [near, far] = InMemoryTransport.createLinkedPair().map((it) => new TransportInterceptor(it));
  const received = [];
  near.onmessage = ({ params }) => received.push(params.data);
  for (const data of ['up', 1n])
    await far.send({ jsonrpc: '2.0', method: 'notifications/message', params: { data } });
  assert.deepEqual(received, ['up', 1n]);
  for (const side of [near, far]) {
    assert.deepEqual(summary(await side.listCalls('kind:all')), ['server notifications/message ok']);
    assert.match((await side.getSession()).notes.join(), /frames were not recorded.*BigInt/);
  }
});
