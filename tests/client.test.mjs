// Oriel's own MCP client, which `render`, `capture-fixture` and `replay` share.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { commandFlags } from './support/apps.mjs';
import { NODE } from './support/paths.mjs';
import { EVENT_STREAM, resultFor, sendJson, serveMock, sseEvent } from './support/proxy.mjs';
import { sandbox } from './support/sandbox.mjs';
import { getting, record } from './support/scripted.mjs';
import { serveHttp, servers } from './support/servers.mjs';

const capture = (box, source, tool, args = {}) =>
  box.text('capture-fixture', ...source, '--full', '--tool', tool, '--tool-args', JSON.stringify(args));

/** A server of the earlier era with the one tool `get`. `handle` takes all else but notifications. */
function legacy(box, handle) {
  const results = {
    initialize: { protocolVersion: '2025-11-25' },
    'tools/list': { tools: [{ name: 'get' }] },
  };
  return serveMock(box, (seen) => {
    const { message, response } = seen;
    if (message?.method in results) return sendJson(response, resultFor(message, results[message.method]));
    if (message && message.id === undefined) return response.writeHead(202).end();
    return handle(seen);
  });
}

test('it reaches servers of both SDKs, over each transport', async (t) => {
  const box = sandbox(t);
  const byUrl = async (name) => ['--url', (await serveHttp(box, name)).url];
  const sources = [commandFlags(servers.kitchenPython), await byUrl('kitchenPython'), await byUrl('kitchen')];
  for (const source of sources) assert.match(await capture(box, source, 'echo', { text: 'olá' }), /olá/);
  assert.match(await capture(box, await byUrl('everythingSse'), 'echo', { message: 'olá' }), /olá/);
});

test('a result stays as the server wrote it', async (t) => {
  const box = sandbox(t);
  const result = '{"content":[{"type":"hologram","cut":"a\\ud83d"}],"own":123456789012345678901234567890}';
  const { url } = await legacy(box, ({ message, response }) => {
    if (!message) return response.writeHead(405).end();
    response.writeHead(200, { 'content-type': 'application/json' });
    response.end(`{"jsonrpc":"2.0","id":${message.id},"result":${result}}`);
  });
  assert.equal((await capture(box, ['--url', url], 'get')).replace(/\s/g, ''), result);
});

test('it answers a ping, and takes up a stream that the server closed', async (t) => {
  const box = sandbox(t);
  let call;
  const { url } = await legacy(box, ({ message, request, response }) => {
    if (message?.method === 'tools/call') {
      call = { message, response };
      response
        .writeHead(200, EVENT_STREAM)
        .write(sseEvent({ jsonrpc: '2.0', id: 'p', method: 'ping' }, 'e1'));
    } else if (message?.id === 'p' && message.result) {
      response.writeHead(202).end();
      call.response.end('retry: 20\n\n');
    } else if (request.headers['last-event-id'] === 'e1') {
      response.writeHead(200, EVENT_STREAM).end(sseEvent(resultFor(call.message, { content: ['late'] })));
    } else response.writeHead(405).end();
  });
  assert.deepEqual(JSON.parse(await capture(box, ['--url', url], 'get')), { content: ['late'] });
});

test('a server that takes only 2026-07-28 gets its _meta and its headers', async (t) => {
  const box = sandbox(t);
  const inputSchema = { properties: { region: { 'x-mcp-header': 'Region' } } };
  const { url } = await serveMock(box, ({ message, request: { headers }, response }) => {
    if (!message?.params._meta?.['io.modelcontextprotocol/clientCapabilities']) {
      const error = { code: -32022, message: 'Unsupported protocol version' };
      return sendJson(response, { jsonrpc: '2.0', id: message?.id, error }, 400);
    }
    const content = ['protocol-version', 'method', 'name', 'param-region'].map((it) => headers[`mcp-${it}`]);
    sendJson(response, resultFor(message, { tools: [{ name: 'get', inputSchema }], content }));
  });
  const { content } = JSON.parse(await capture(box, ['--url', url], 'get', { region: 'é' }));
  assert.deepEqual(content, ['2026-07-28', 'tools/call', 'get', '=?base64?w6k=?=']);
});

test('a session cookie that a result repeats is masked, though it is short', async (t) => {
  const box = sandbox(t);
  const { url } = await legacy(box, ({ message, response }) =>
    message
      ? sendJson(response, resultFor(message, { content: ['plum4orchard'] }))
      : response.writeHead(405).end(),
  );
  const source = ['--url', url, '--header', 'Cookie: theme=midnight; session=plum4orchard'];
  assert.deepEqual(JSON.parse(await capture(box, source, 'get')), { content: ['[redacted]'] });
});

async function failure(box, source, options) {
  const { code, stderr } = await box.oriel(['capture-fixture', ...source, '--tool', 'get'], options);
  assert.equal(code, 2, stderr);
  return stderr;
}

const NAMELESS = { jsonrpc: '2.0', id: null, error: { code: -32600, message: 'unreadable' } };

/** A stdio server that answers these methods, and notifications too if they are named, with `NAMELESS`. */
const choking = (...methods) => [
  NODE,
  '-e',
  `require('readline').createInterface(process.stdin).on('line', (line) => {
    const { id, method } = JSON.parse(line);
    const result = { protocolVersion: '2025-11-25', tools: [{ name: 'get' }], content: [] };
    if (${JSON.stringify(methods)}.includes(method)) console.log('${JSON.stringify(NAMELESS)}');
    else if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, result }));
  })`,
];

test('an error with a null id is the answer to the request that caused it', async (t) => {
  const box = sandbox(t);
  const { url } = await legacy(box, ({ message, response }) =>
    message ? response.writeHead(200, EVENT_STREAM).write(sseEvent(NAMELESS)) : response.writeHead(405).end(),
  );
  const chokes = [['initialize', 'server/discover'], ['tools/list'], ['tools/call']];
  for (const source of [...chokes.map((it) => commandFlags(choking(...it))), ['--url', url]])
    assert.match(await failure(box, source), /error -32600: unreadable/);
  assert.match(await capture(box, commandFlags(choking('notifications/initialized')), 'get'), /content/);

  await record(box, [getting('{"n":18446744073709551617}')]);
  for (const [method, ...flags] of [['tools/call', '--all'], ['tools/list']]) {
    const { code, stdout } = await box.oriel([
      'replay',
      'last',
      '--json',
      ...flags,
      '--',
      ...choking(method),
    ]);
    assert.equal(code, 1);
    assert.match(stdout, /unreadable/);
    assert.equal(JSON.parse(stdout).preview, '{"n":18446744073709551617}');
  }
});

test('it falls back only after the answers that the specification names', async (t) => {
  const box = sandbox(t);
  for (const [status, code, then] of [
    [500],
    [500, -32603],
    [401],
    [401, -32001],
    [403],
    [429],
    [404, undefined, ['GET']],
    [405, undefined, ['GET']],
    [400, undefined, ['GET', 'server/discover']],
    [400, -32020, ['server/discover']],
    [404, -32601, ['server/discover']],
  ]) {
    const { url, seen } = await serveMock(box, ({ message, response }) =>
      code && message?.method === 'initialize'
        ? sendJson(response, { jsonrpc: '2.0', id: message.id, error: { code, message: 'no' } }, status)
        : response.writeHead(status).end(),
    );
    assert.match(await failure(box, ['--url', url]), new RegExp(`answered HTTP ${status}`));
    const asked = seen.map(({ message, request }) => message?.method ?? request.method);
    assert.deepEqual(asked, ['initialize', ...(then ?? [])], `${status} ${code}`);
  }
});

test('a connection that fails is not tried again, and a stream that wants a token says so', async (t) => {
  const box = sandbox(t);
  const dropping = await serveMock(box, ({ request }) => request.socket.destroy());
  assert.match(await failure(box, ['--url', dropping.url]), /could not reach the server/);
  assert.equal(dropping.seen.length, 1);
  const guarded = await serveMock(box, ({ message, response }) =>
    response.writeHead(message ? 404 : 401).end(),
  );
  assert.match(await failure(box, ['--url', guarded.url]), /answered HTTP 401/);
});

test('a server is not left running without a watchdog', { skip: process.platform !== 'linux' }, async (t) => {
  // The longest variable that Linux passes on. The watchdog's PATH is a little longer.
  const env = { PATH: '/'.repeat(128 * 1024 - 'PATH='.length - 1) };
  assert.match(await failure(sandbox(t), commandFlags(choking()), { env }), /could not start a watchdog/);
});

test('a wrong URL is told from a broken server', async (t) => {
  const box = sandbox(t);
  const other = await serveMock(box, ({ response }) => response.end());
  const { origin } = await serveMock(box, ({ request, response }) => {
    const headers = { 'content-type': 'text/html', location: other.url };
    response.writeHead(Number(request.url.slice(1)), headers).end('<!doctype html><p>Hello');
  });
  for (const [url, expected] of [
    [`${origin}/200`, "HTTP 200 OK with a web page; check the URL's path"],
    [`${origin}/404`, "HTTP 404 Not Found with a web page; check the URL's path"],
    [`${origin}/307`, `to ${other.url}, which is another origin`],
    [origin.replace('http', 'https'), 'does not speak TLS'],
  ]) {
    const said = await failure(box, ['--url', url]);
    assert(said.includes(expected), said);
  }
  assert.deepEqual(other.seen, []);
});
