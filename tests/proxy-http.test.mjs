// The proxy as an HTTP intermediary: what passes, what is refused, and how it fails.

import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { request as httpRequest } from 'node:http';
import { createConnection } from 'node:net';
import { pipeline } from 'node:stream';
import { test } from 'node:test';
import * as zlib from 'node:zlib';
import { connect } from './support/clients.mjs';
import {
  accept,
  callsOf,
  EVENT_STREAM,
  modernCall,
  open,
  outcomes,
  resultFor,
  send,
  serveMock,
  sessionsOf,
  sseEvent,
  startMocked,
  startProxy,
} from './support/proxy.mjs';
import { sandbox } from './support/sandbox.mjs';
import { until } from './support/until.mjs';

/** Collects a response's text as it comes. */
function follow(response) {
  let text = '';
  response.on('data', (chunk) => {
    text += chunk;
  });
  return (expected) => until(expected, () => text === expected, { everyMs: 2 });
}

test('passes paths, headers, statuses and bodies unchanged, on one connection', async (t) => {
  const { box, mock, proxy } = await startMocked(t, ({ response, body }) => {
    response.writeHead(418, { 'x-accel-buffering': 'no', 'set-cookie': ['a=1', 'b=2'] }).end(body);
  });
  assert.equal(new URL(proxy.url).pathname, '/mcp');
  assert.equal(proxy.process.stdout, `${proxy.url}\n`);
  const body = Buffer.concat([Buffer.from('\0'), randomBytes(3 << 20)]);
  const headers = { 'mcp-param-region': '=?base64?w6k=?=', connection: 'keep-alive, x-hop', 'x-hop': '1' };
  for (const path of ['/mcp', '/other/a%2Fb?q=%7e&q=+']) {
    const reply = await send(new URL(path, proxy.url), { method: 'PUT', headers, body });
    assert.equal(reply.status, 418);
    assert.ok(reply.bytes.equals(body));
    assert.deepEqual(reply.headers['set-cookie'], ['a=1', 'b=2']);
    assert.equal(reply.headers['x-accel-buffering'], 'no');
    const { request } = mock.seen.at(-1);
    assert.deepEqual([request.method, request.url], ['PUT', path]);
    assert.deepEqual(
      { ...request.headers },
      {
        host: new URL(mock.url).host,
        'mcp-param-region': '=?base64?w6k=?=',
        'content-length': `${body.length}`,
      },
    );
  }
  assert.equal(mock.seen[0].request.socket, mock.seen[1].request.socket);
  await proxy.stop();
  assert.match(await box.text('frames', 'last', '--json'), /418/);
});

test('sends the head and each chunk at once, and passes a hang-up upstream', async (t) => {
  const { box, mock, proxy } = await startMocked(t, ({ response }) => {
    response.writeHead(200, EVENT_STREAM).flushHeaders();
  });
  for (const body of [undefined, modernCall(1, 'watch')]) {
    const response = await open(proxy.url, { body, headers: { accept: 'text/event-stream' } });
    const [arrived, upstream] = [follow(response), mock.seen.at(-1).response];
    let sent = '';
    for (const chunk of [': ping\n', 'retry: 5\r\nid: 1\r\ndata:\r\n\r\n', 'data: {"jsonrpc":', '"2.0"']) {
      upstream.write(chunk);
      sent += chunk;
      await arrived(sent);
    }
    response.destroy();
    await once(upstream, 'close');
  }
  await proxy.stop();
  assert.deepEqual(await outcomes(box), ['watch cancelled']);
});

test('passes a hang-up upstream before any response', async (t) => {
  const { box, mock, proxy } = await startMocked(t, () => {});
  const controller = new AbortController();
  const call = assert.rejects(send(proxy.url, { body: modernCall(1, 'wait'), signal: controller.signal }));
  const { response } = await until('the request', () => mock.seen[0]);
  controller.abort();
  await Promise.all([call, once(response, 'close')]);
  await proxy.stop();
  assert.deepEqual(await outcomes(box), ['wait cancelled']);
});

test('a response that breaks off does so for the client too, after what was sent', async (t) => {
  const { box, proxy } = await startMocked(t, ({ response }) => {
    response.writeHead(200, EVENT_STREAM).write(': last words\n\n', () => response.destroy());
  });
  const response = await open(proxy.url, { body: modernCall(1, 'crash') });
  await Promise.all([follow(response)(': last words\n\n'), assert.rejects(once(response, 'end'), /aborted/)]);
  await proxy.stop();
  assert.deepEqual(await outcomes(box), ['crash error']);
  assert.match(await box.text('show', String((await callsOf(box))[0].id)), /broke off/);
});

test('records a request that the server answers before it has all come', async (t) => {
  const { box, mock, proxy } = await startMocked(t, accept);
  mock.server
    .removeAllListeners('request')
    .on('request', (_, response) => response.writeHead(413).end('Too big'));
  const body = JSON.stringify(modernCall(1, 'upload'));
  const request = httpRequest(proxy.url, { method: 'POST', headers: { 'content-length': body.length } });
  request.write(body.slice(0, 10));
  const [response] = await once(request, 'response');
  assert.equal(response.statusCode, 413);
  request.end(body.slice(10));
  await until('the call', async () => (await outcomes(box)).includes('upload error'));
});

for (const [coding, pack, createStream] of [
  ['gzip', zlib.gzipSync, zlib.createGzip],
  ['deflate', zlib.deflateSync, zlib.createDeflate],
  ['br', zlib.brotliCompressSync, zlib.createBrotliCompress],
  ['zstd', zlib.zstdCompressSync, zlib.createZstdCompress],
]) {
  test(`forwards ${coding} untouched and records it decoded`, async (t) => {
    const compress = (value) => pack(JSON.stringify(value));
    const reply = compress(resultFor({ id: 1 }, { text: 'unpacked' }));
    const { box, mock, proxy } = await startMocked(t, ({ response, message }) => {
      if (!message) return response.writeHead(200, { 'content-encoding': coding }).end(reply);
      const stream = createStream();
      stream.pipe(response.writeHead(200, { ...EVENT_STREAM, 'content-encoding': coding }));
      stream.write(sseEvent(resultFor(message)));
      stream.flush();
    });
    const body = compress(modernCall(1, 'whole'));
    const { bytes, headers } = await send(proxy.url, { body, headers: { 'content-encoding': coding } });
    assert.deepEqual([bytes, headers['content-encoding'], mock.seen[0].body], [reply, coding, body]);

    const stream = await open(proxy.url, { body: modernCall(2, 'streamed') });
    await until('the event of the open stream', async () => (await outcomes(box)).includes('streamed ok'));
    stream.destroy();
    assert.deepEqual(await outcomes(box), ['whole ok', 'streamed ok']);
    assert.match(await box.text('show', String((await callsOf(box))[0].id)), /unpacked/);
  });
}

test('a reply over 64 MiB is forwarded whole, stored cut and still paired', async (t) => {
  const reply = JSON.stringify({ result: { text: 'x'.repeat(65 << 20) }, jsonrpc: '2.0', id: 1 });
  const { box, proxy } = await startMocked(t, ({ response }) => response.end(reply));
  assert.equal((await send(proxy.url, { body: modernCall(1, 'huge') })).bytes.length, reply.length);
  await proxy.stop();
  const [{ status, responseBytes }] = await callsOf(box);
  assert.deepEqual([status, responseBytes], ['ok', reply.length]);
  assert.match((await sessionsOf(box))[0].notes.join(), /stored cut/);
});

test('an event that no blank line ends is no reply', async (t) => {
  const { box, proxy } = await startMocked(t, ({ response, message }) => {
    response.writeHead(200, EVENT_STREAM).end(sseEvent(resultFor(message)).trimEnd());
  });
  await send(proxy.url, { body: modernCall(1, 'unended') });
  await proxy.stop();
  const [{ status, error }] = await callsOf(box);
  assert.equal(status, 'error');
  assert.match(error, /no blank line/);
});

test('forwards a body that cannot be decoded, and says so', async (t) => {
  const { box, proxy } = await startMocked(t, ({ response }) => {
    response.writeHead(200, { 'content-encoding': 'gzip' }).end('this is not gzip at all');
  });
  assert.equal((await send(proxy.url, { body: modernCall(1, 'odd') })).text, 'this is not gzip at all');
  await proxy.stop();
  assert.match((await sessionsOf(box))[0].notes.join(), /not recorded whole/);
});

test("rewrites an absolute endpoint, so that the SDK's client stays on the proxy", async (t) => {
  const { box, mock, proxy } = await startMocked(t, ({ request, response, message }) => {
    if (request.method === 'GET') {
      response.writeHead(200, EVENT_STREAM).write('event: endpoint\r\ndata: ht');
      return setTimeout(() => response.write(`tp://${request.headers.host}/post?s=1\r\n\r\n`), 20);
    }
    response.writeHead(202).end('Accepted');
    const serverInfo = { name: 'absolute', version: '1' };
    const result = { protocolVersion: '2024-11-05', capabilities: {}, serverInfo };
    if ('id' in message) mock.seen[0].response.write(sseEvent(resultFor(message, message.id ? {} : result)));
  });
  const client = await connect(box, 'v1', { url: proxy.url, sse: true });
  await client.sdk.ping();
  await client.close();
  assert.equal(mock.seen[1].request.url, '/post?s=1');
  await until('the session to end', async () => (await sessionsOf(box))[0]?.endedBy === 'client');
  assert.deepEqual(await outcomes(box), ['initialize ok', 'ping ok']);
});

test('refuses a foreign Host or Origin, upgrades too', async (t) => {
  const { mock, proxy } = await startMocked(t, accept, ['--allow-origin', 'https://app.test']);
  const upgrade = { connection: 'upgrade', upgrade: 'websocket' };
  for (const foreign of [{ host: 'other.test' }, { origin: 'http://other.test' }, { origin: 'null' }]) {
    for (const headers of [foreign, { ...foreign, ...upgrade }]) {
      const { status, text } = await send(proxy.url, { headers });
      assert.equal(status, 403);
      assert.ok(text.includes(Object.values(foreign)[0]), text);
    }
  }
  assert.deepEqual(mock.seen, []);
  await proxy.process.waitFor(/--allow-host/);
  for (const origin of ['https://app.test', 'http://localhost:6274']) {
    assert.equal((await send(proxy.url, { headers: { origin } })).status, 200);
    assert.equal(mock.seen.at(-1).request.headers.origin, origin);
  }
});

test("does not lend its credentials to another local port's pages", async (t) => {
  const { proxy } = await startMocked(t, accept, ['--header', 'Authorization: Bearer abcdefgh']);
  assert.equal((await send(proxy.url, { headers: { origin: 'http://localhost:6274' } })).status, 403);
  assert.equal((await send(proxy.url, { headers: { origin: new URL(proxy.url).origin } })).status, 200);
});

test('carries a WebSocket upgrade, and declines others', async (t) => {
  const { mock, proxy } = await startMocked(t, accept);
  mock.server.on('upgrade', (_, socket) => {
    socket.write('HTTP/1.1 101 Switching Protocols\r\nconnection: upgrade\r\nupgrade: websocket\r\n\r\n');
    socket.pipe(socket);
  });
  const request = httpRequest(proxy.url, { headers: { connection: 'upgrade', upgrade: 'websocket' } }).end();
  const [, socket] = await once(request, 'upgrade');
  assert.equal(String(await once(socket.end('there and back'), 'data')), 'there and back');
  assert.equal((await send(proxy.url, { headers: { connection: 'upgrade', upgrade: 'h2c' } })).status, 200);
});

test('a dead server is a 502 that names the cause, and a failed call', async (t) => {
  const { box, mock, proxy } = await startMocked(t, accept);
  mock.close();
  const { status, text } = await send(proxy.url, { body: modernCall(1, 'knock') });
  assert.equal(status, 502);
  assert.match(text, /connection refused/i);
  assert.ok(text.includes(mock.origin));
  await proxy.process.waitFor(/connection refused/i);
  await proxy.stop();
  assert.deepEqual(await outcomes(box), ['knock error']);
  assert.match(await box.text('show', String((await callsOf(box))[0].id)), /connection refused/i);
});

test('https: trusts SSL_CERT_FILE, for the names in the certificate alone', async (t) => {
  const box = sandbox(t);
  const certify = async (name, subjectName, flags = []) => {
    const command = `openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1
      -keyout ${name}.key -out ${name}.pem -subj /CN=${name} -addext subjectAltName=${subjectName}`;
    const { code, stderr } = await box.run([...command.split(/\s+/), ...flags]);
    assert.equal(code, 0, stderr);
    return { key: readFileSync(box.path(`${name}.key`)), cert: readFileSync(box.path(`${name}.pem`)) };
  };
  const [own, stranger] = [await certify('own', 'IP:127.0.0.1'), await certify('stranger', 'IP:127.0.0.1')];
  const authority = await certify('authority', 'DNS:authority.test');
  const signing = '-CA authority.pem -CAkey authority.key -addext basicConstraints=CA:FALSE';
  const signed = await certify('signed', 'IP:127.0.0.1', signing.split(' '));
  writeFileSync(box.path('roots.pem'), `${own.cert}${authority.cert}`);

  for (const [tls, status, pattern] of [
    [signed, 200, /result/],
    [own, 200, /result/],
    [stranger, 502, /UnknownIssuer.*SSL_CERT_FILE/],
    [authority, 502, /not valid for name/],
  ]) {
    const mock = await serveMock(box, accept, tls);
    const proxy = await startProxy(box, mock.url, [], { env: { SSL_CERT_FILE: box.path('roots.pem') } });
    const reply = await send(proxy.url, { body: modernCall(1, 'secure') });
    assert.equal(reply.status, status, reply.text);
    assert.match(reply.text, pattern);
    await proxy.stop();
  }
  assert.deepEqual(await outcomes(box), ['secure ok', 'secure ok', 'secure error', 'secure error']);

  // Only the gateway knows where this name leads.
  const remote = await serveMock(box, accept, await certify('remote', 'DNS:remote.test'));
  const gateway = await serveMock(box, accept);
  gateway.server.on('connect', ({ url, headers }, socket) => {
    if (url !== 'remote.test:443' || headers['proxy-authorization'] !== `Basic ${btoa('me:p@ss')}`) {
      return socket.end('HTTP/1.1 407 Who is it\r\n\r\n');
    }
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    pipeline(socket, createConnection(new URL(remote.url).port, '127.0.0.1'), socket, () => {});
  });
  for (const [login, pattern] of [
    ['me:p%40ss', /result/],
    ['me:wrong', /HTTPS_PROXY opened no tunnel.*authorization/],
  ]) {
    const env = {
      SSL_CERT_FILE: box.path('remote.pem'),
      HTTPS_PROXY: gateway.origin.replace('//', `//${login}@`),
    };
    const proxy = await startProxy(box, 'https://remote.test/mcp', [], { env });
    assert.match((await send(proxy.url, { body: modernCall(1, 'far') })).text, pattern);
    await proxy.stop();
  }
});
