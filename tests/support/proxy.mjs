// `oriel proxy`, and plain HTTP on either side of it.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import * as http from 'node:http';
import * as https from 'node:https';
import { buffer } from 'node:stream/consumers';
import { MODERN } from './clients.mjs';
import { ORIEL } from './paths.mjs';
import { sandbox } from './sandbox.mjs';

/** Starts `oriel proxy`. Returns `{ url, process, stop }`; after `stop()` everything is in the store. */
export async function startProxy(box, upstream, flags = [], { launcher = [], ...options } = {}) {
  const process = box.spawn([...launcher, ORIEL, 'proxy', upstream, ...flags], options);
  const [, url] = await process.waitFor(/^(http:\S+)\n/);
  const stop = async (signal = 'SIGTERM') => {
    process.kill(signal);
    assert.deepEqual(await process.closed, { code: 0, signal: null }, process.stderr);
  };
  return { url, process, stop };
}

/**
 * Serves `handle({ request, response, body, message })` on loopback, over TLS if `tls` has a key and a
 * certificate. `seen` collects those arguments.
 */
export async function serveMock(box, handle, tls) {
  const seen = [];
  const server = (tls ? https : http).createServer({ ...tls }, async (request, response) => {
    const body = await buffer(request);
    const message = body[0] === 0x7b ? JSON.parse(body) : undefined;
    seen.push({ request, response, body, message });
    await handle(seen.at(-1));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => server.close().closeAllConnections();
  box.defer(close);
  const origin = `${tls ? 'https' : 'http'}://127.0.0.1:${server.address().port}`;
  return { url: `${origin}/mcp`, origin, seen, server, close };
}

/** Sends a request, with no header but those given. Resolves when the response's head has come. */
export async function open(url, { body, signal, ...options } = {}) {
  const request = http.request(url, { method: body ? 'POST' : 'GET', signal, ...options });
  request.end(typeof body === 'object' && !Buffer.isBuffer(body) ? JSON.stringify(body) : body);
  const [response] = await once(request, 'response');
  request.on('error', () => {});
  return response;
}

export async function send(url, options) {
  const response = await open(url, options);
  const bytes = await buffer(response);
  return { status: response.statusCode, headers: response.headers, bytes, text: bytes.toString() };
}

export const rpc = (id, method, params = {}) => ({ jsonrpc: '2.0', id, method, params });
export const resultFor = ({ id }, result = {}) => ({ jsonrpc: '2.0', id, result });

export const initialize = (name) =>
  rpc(0, 'initialize', {
    protocolVersion: '2025-11-25',
    capabilities: {},
    clientInfo: { name, version: '1' },
  });

export const modernCall = (id, name, client = 'raw') =>
  rpc(id, 'tools/call', {
    name,
    _meta: {
      'io.modelcontextprotocol/protocolVersion': MODERN,
      'io.modelcontextprotocol/clientCapabilities': {},
      'io.modelcontextprotocol/clientInfo': { name: client, version: '1' },
    },
  });

export const EVENT_STREAM = { 'content-type': 'text/event-stream' };
export const sseEvent = (message, id) => `${id ? `id: ${id}\n` : ''}data: ${JSON.stringify(message)}\n\n`;

export function sendJson(response, value, status = 200, headers = {}) {
  response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(value));
}

/** A mock's handler that accepts every request. */
export const accept = ({ response, message }) => sendJson(response, resultFor(message ?? { id: 0 }));

/** The recorded calls, oldest first. */
export async function callsOf(box) {
  return (await box.json('calls')).toSorted((a, b) => a.id - b.id);
}

/** Each recorded call as `tool status`, or `method status`. */
export async function outcomes(box) {
  return (await callsOf(box)).map(({ tool, method, status }) => `${tool ?? method} ${status}`);
}

export async function sessionsOf(box) {
  return (await box.json('sessions')).toSorted((a, b) => a.id - b.id);
}

/** A sandbox with a mock server and a proxy in front of it. */
export async function startMocked(t, handle, flags) {
  const box = sandbox(t);
  const mock = await serveMock(box, handle);
  return { box, mock, proxy: await startProxy(box, mock.url, flags) };
}
