// Sessions, credentials, ports and stopping.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import {
  accept,
  callsOf,
  EVENT_STREAM,
  initialize,
  modernCall,
  open,
  outcomes,
  resultFor,
  rpc,
  send,
  sendJson,
  serveMock,
  sessionsOf,
  sseEvent,
  startMocked,
  startProxy,
} from './support/proxy.mjs';
import { sandbox } from './support/sandbox.mjs';
import { until } from './support/until.mjs';

/** Accepts `initialize`, with the client's name as the session's id. */
function greet({ response, message }) {
  if (message?.method !== 'initialize') return false;
  const headers = { 'mcp-session-id': message.params.clientInfo.name };
  sendJson(response, resultFor(message, { protocolVersion: '2025-11-25' }), 200, headers);
  return true;
}

const inSession = (id, headers) => ({ 'mcp-session-id': id, ...headers });

test('a reply that comes on a resumed stream ends its call', async (t) => {
  const progress = {
    jsonrpc: '2.0',
    method: 'notifications/progress',
    params: { progressToken: 1, progress: 1 },
  };
  const { box, mock, proxy } = await startMocked(t, (exchange) => {
    if (greet(exchange)) return;
    const stream = exchange.response.writeHead(200, EVENT_STREAM);
    if (exchange.message) stream.write(`id: e0\ndata:\n\n${sseEvent(progress, 'e1')}`);
    else stream.end(sseEvent(progress, 'e1') + sseEvent(resultFor({ id: 1 }), 'e2'));
  });
  await send(proxy.url, { body: initialize('one') });
  const first = await open(proxy.url, {
    body: rpc(1, 'tools/call', { name: 'slow' }),
    headers: inSession('one'),
  });
  await once(first, 'data');
  first.destroy();
  await once(mock.seen[1].response, 'close');
  await until('the call', async () => (await outcomes(box)).includes('slow pending'));

  await send(proxy.url, { headers: inSession('one', { 'last-event-id': 'e0' }) });
  await proxy.stop();
  assert.equal(mock.seen[2].request.headers['last-event-id'], 'e0');
  assert.deepEqual(await outcomes(box), ['initialize ok', 'slow ok']);
  const frames = await box.json('frames', 'last');
  assert.deepEqual(frames.map(({ eventId }) => eventId).filter(Boolean), ['e1', 'e1', 'e2']);
});

test('DELETE or a 404 to a POST ends a session, and a 404 to a GET does not', async (t) => {
  const { box, proxy } = await startMocked(t, (exchange) => {
    if (!greet(exchange)) exchange.response.writeHead(exchange.request.method === 'DELETE' ? 200 : 404).end();
  });
  for (const [name, request] of [
    ['deleted', { method: 'DELETE' }],
    ['forgotten', { body: rpc(1, 'ping') }],
    ['streamless', { method: 'GET' }],
  ]) {
    await send(proxy.url, { body: initialize(name) });
    await send(proxy.url, { ...request, headers: inSession(name) });
  }
  await proxy.stop();
  assert.deepEqual(
    (await sessionsOf(box)).map(({ client, endedBy }) => `${client.name} ${endedBy}`),
    ['deleted client', 'forgotten server', 'streamless recorder'],
  );
});

test('modern calls are grouped by route, client and credential, not by connection', async (t) => {
  const { box, proxy } = await startMocked(t, accept);
  const callers = [
    ['/mcp', 'a', 'Bearer first-token'],
    ['/mcp', 'b', 'Bearer first-token'],
    ['/mcp', 'a', 'Bearer second-token'],
    ['/beta', 'a', 'Bearer first-token'],
  ];
  for (const agent of [undefined, false]) {
    for (const [path, client, authorization] of callers) {
      const headers = { authorization, cookie: `affinity=changing-${agent}` };
      await send(new URL(path, proxy.url), { body: modernCall(1, 'echo', client), headers, agent });
    }
  }
  await proxy.stop();
  const ids = (await sessionsOf(box)).map(({ id }) => id);
  assert.equal(ids.length, callers.length);
  assert.deepEqual(
    (await callsOf(box)).map(({ session }) => session).toSorted(),
    [...ids, ...ids].toSorted(),
  );
});

test('explains an OAuth challenge once on stderr, and in the session', async (t) => {
  const { box, mock, proxy } = await startMocked(t, ({ request, response }) => {
    if (request.method === 'GET') return sendJson(response, { resource: mock.url });
    const challenge = `Bearer resource_metadata="${mock.origin}/.well-known/oauth-protected-resource"`;
    sendJson(response, { error: 'invalid_token' }, 401, { 'www-authenticate': challenge });
  });
  for (let attempt = 0; attempt < 2; attempt++) {
    const { status, headers } = await send(proxy.url, { body: initialize('guest') });
    assert.equal(status, 401);
    assert.ok(headers['www-authenticate'].includes(mock.origin));
    await send(new URL('/.well-known/oauth-protected-resource', proxy.url));
  }
  await proxy.stop();
  const [session, ...others] = await sessionsOf(box);
  assert.deepEqual(others, []);
  for (const text of [proxy.process.stderr, session.notes.join()]) {
    assert.equal(text.split(`oriel tap -- npx mcp-remote '${mock.url}'`).length, 2, text);
    assert.match(text, /OAuth.*--header/);
  }
  assert.deepEqual(await outcomes(box), ['initialize error', 'initialize error']);
});

test('keeps a redirect within the server on the proxy, and says when one leads around it', async (t) => {
  const { box, mock, proxy } = await startMocked(t, ({ request, response }) => {
    response.writeHead(307, { location: request.url === '/mcp' ? `${mock.url}/?a=1` : other.url }).end();
  });
  const other = await serveMock(box, accept);
  const redirect = async (url) => (await send(url, { body: initialize('guest') })).headers.location;
  assert.equal(await redirect(proxy.url), `${proxy.url}/?a=1`);
  assert.equal(await redirect(`${proxy.url}/`), other.url);
  await proxy.stop();
  assert.deepEqual(proxy.process.stderr.match(/(?<=redirects to )\S+(?=\. .* around the proxy)/g), [
    other.url,
  ]);
});

test('a credential that a result repeats is masked there', async (t) => {
  const { box, proxy } = await startMocked(t, ({ request, response, message }) => {
    const text = `you are ${request.headers.authorization.slice(7)} of ${request.headers.cookie.slice(5)}`;
    sendJson(response, { jsonrpc: '2.0', id: message.id, result: { content: [{ type: 'text', text }] } });
  });
  const headers = { authorization: 'Bearer plum-orchard-4471', cookie: 'team=north-east-2' };
  assert.match((await send(proxy.url, { body: modernCall(1, 'whoami'), headers })).text, /plum-orchard-4471/);
  await proxy.stop();
  assert.match(await box.text('export'), /you are \[redacted\] of north-east-2/);
});

test('credentials reach the server, and neither the store nor the terminal', async (t) => {
  const box = sandbox(t);
  // Every secret holds "hush", and most have neither the name nor the shape of one.
  const mock = await serveMock(box, ({ request, response, message }) => {
    const { authorization, 'mcp-session-id': session } = request.headers;
    const login = authorization.startsWith('Basic') ? atob(authorization.slice(6)) : '';
    const quoted = `${request.url} ${Object.values(request.headers).join(' ')} ${login} ${authorization.slice(7)}`;
    if (request.url === '/sse') {
      response.writeHead(200, EVENT_STREAM).write('event: endpoint\ndata: /post?s=hush-endpoint\n\n');
    } else if (request.url === '/token') {
      sendJson(response, { access_token: 'hush-access', refresh_token: 'hush-refresh', expires_in: 60 });
    } else if (message?.method === 'initialize') {
      const headers = { 'mcp-session-id': 'hush-session', 'set-cookie': 'id=hush-new-cookie; Path=/' };
      response
        .writeHead(200, { ...EVENT_STREAM, ...headers })
        .end(sseEvent(resultFor(message), 'hush-session_1'));
    } else if (message?.method === 'ping') {
      sendJson(response, {
        jsonrpc: '2.0',
        id: message.id,
        error: { code: 1, message: `refused ${quoted}` },
      });
    } else {
      response.writeHead(401, { 'x-debug': `${session}` }).end(`<p>denied ${quoted}</p>`);
    }
  });
  const upstream = `${mock.url.replace('//', '//user:hush-password@')}?profile=hush-query`;
  const proxy = await startProxy(box, upstream, ['--header', 'X-Team: hush-added']);
  const at = (path) => new URL(path, proxy.url);
  const headers = inSession('hush-session', {
    authorization: 'Bearer hush-bearer',
    cookie: 'lang=en; id=hush-cookie',
    'x-api-key': 'hush-key',
  });
  await send(proxy.url, { body: initialize('guest') });
  await send(proxy.url, { body: rpc(1, 'ping'), headers });
  await send(`${proxy.url}?access_token=hush-parameter`, { body: rpc(2, 'tools/list'), headers });
  await send(at('/token'), {
    body: 'grant_type=authorization_code&code=hush-code&code_verifier=hush-verifier',
  });
  const stream = await open(at('/sse'), { headers: { accept: 'text/event-stream' } });
  await once(stream, 'data');
  await send(at('/post?s=hush-endpoint'), { body: rpc(3, 'tools/list') });
  stream.destroy();
  await until('the stream to end', async () =>
    (await sessionsOf(box)).some(({ endedBy }) => endedBy === 'client'),
  );
  await send(at('/post?s=hush-endpoint'), { body: rpc(4, 'tools/list') });
  mock.close();
  const dead = await send(proxy.url, { body: rpc(5, 'ping'), headers });
  await proxy.stop();

  const [{ request: first }, { request: second }] = mock.seen;
  assert.equal(first.url, '/mcp?profile=hush-query');
  assert.equal(first.headers.authorization, `Basic ${btoa('user:hush-password')}`);
  assert.equal(first.headers['x-team'], 'hush-added');
  assert.equal(second.headers.authorization, 'Bearer hush-bearer');

  const files = readdirSync(box.orielHome, { recursive: true, withFileTypes: true }).filter((it) =>
    it.isFile(),
  );
  const stored = files.map((file) => readFileSync(join(file.parentPath, file.name), 'latin1')).join();
  for (const kept of ['refused /mcp', '<p>denied', 'expires_in', 'x-team'])
    assert.ok(stored.includes(kept), kept);
  for (const text of [stored, proxy.process.stdout, proxy.process.stderr, dead.text]) {
    assert.deepEqual(text.match(/.{0,60}hush.{0,20}/g), null);
    assert.ok(!text.includes(btoa('user:hush-password')));
  }
});

test('a named proxy keeps its port, and says when it is taken', async (t) => {
  const { box, mock, proxy } = await startMocked(t, accept, ['--name', '../my server', '--port', '0']);
  const twin = await box.oriel(['proxy', mock.url, '--name', '../my server']);
  assert.equal(twin.code, 2);
  assert.match(twin.stderr, new RegExp(`port ${new URL(proxy.url).port}.* in use.*--port`));
  await proxy.stop();
  assert.equal((await startProxy(box, mock.url, ['--name', '../my server'])).url, proxy.url);

  const other = await startProxy(box, mock.url, ['--name', 'other']);
  await send(other.url);
  await other.stop();
  assert.notEqual(other.url, proxy.url);
  assert.equal((await startProxy(box, mock.url, ['--name', 'other'])).url, other.url);
});

test('refuses bad settings without repeating their secrets', async (t) => {
  const { box, mock } = await startMocked(t, accept);
  for (const [args, pattern] of [
    [['localhost/mcp?key=hush'], /must start with http/],
    [[mock.url, '--header', 'Bearer hush'], /Name: value/],
    [[mock.url, '--allow-origin', 'app'], /not an origin/],
    [[mock.url, '--call-timeout', 'soon'], /soon/],
    [[mock.url, '--port', new URL(mock.url).port], /in use/],
  ]) {
    const { code, stdout, stderr } = await box.oriel(['proxy', ...args]);
    assert.deepEqual([code, stdout], [2, '']);
    assert.match(stderr, pattern);
    assert.doesNotMatch(stderr, /hush/);
  }
});

test('refuses to stand in front of itself', async (t) => {
  const box = sandbox(t);
  const mock = await serveMock(box, accept);
  mock.close();
  const { port } = new URL(mock.url);
  for (const origin of [
    'http://127.0.0.1',
    'https://localhost',
    'http://0.0.0.0',
    'http://[::ffff:127.0.0.1]',
  ]) {
    const { code, stderr } = await box.oriel(['proxy', `${origin}:${port}/mcp`, '--port', port]);
    assert.deepEqual([code, /the proxy's own/.test(stderr)], [2, true], origin);
  }
});

test('a slow call shows as a timeout, and its late reply corrects that', async (t) => {
  const { box, mock, proxy } = await startMocked(t, () => {}, ['--call-timeout', '50ms']);
  const reply = send(proxy.url, { body: modernCall(1, 'late') });
  await until('the timeout', async () => (await outcomes(box)).includes('late timeout'));
  accept(await until('the request', () => mock.seen[0]));
  assert.equal((await reply).status, 200);
  await proxy.stop();
  assert.deepEqual(await outcomes(box), ['late ok']);
});

for (const signal of ['SIGINT', 'SIGTERM']) {
  test(`${signal} ends the sessions, and open calls are abandoned`, async (t) => {
    const { box, mock, proxy } = await startMocked(t, () => {});
    const call = assert.rejects(send(proxy.url, { body: modernCall(1, 'open') }));
    await until('the request', () => mock.seen[0]);
    await proxy.stop(signal);
    await call;
    assert.deepEqual(await outcomes(box), ['open abandoned']);
    assert.match(JSON.stringify(await sessionsOf(box)), new RegExp(`stopped by ${signal}`));
  });
}

for (const [state, setUp] of [
  ['cannot be made', 'echo > "$ORIEL_HOME"'],
  ['fills up', 'trap "" XFSZ; ulimit -f 2048'],
]) {
  test(`traffic flows when the store ${state}`, async (t) => {
    const box = sandbox(t);
    const launcher = ['sh', '-c', `${setUp}; exec "$@"`, 'sh'];
    const proxy = await startProxy(box, (await serveMock(box, accept)).url, ['--name', state], { launcher });
    // More than the recorder's queue holds.
    const padding = 'x'.repeat(1 << 20);
    for (let id = 1; id <= 12; id++) {
      const { text } = await send(proxy.url, { body: rpc(id, 'ping', { padding }) });
      assert.equal(JSON.parse(text).id, id);
    }
    await proxy.stop();
    assert.equal(proxy.process.stderr.match(/not being recorded/g)?.length, 1, proxy.process.stderr);
  });
}
