// Oriel's own MCP client, which `render`, `capture-fixture` and `replay` share.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { commandFlags } from './support/apps.mjs';
import { EVENT_STREAM, resultFor, sendJson, serveMock, sseEvent } from './support/proxy.mjs';
import { sandbox } from './support/sandbox.mjs';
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
