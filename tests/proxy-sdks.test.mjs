// The official SDKs talk to real servers through the proxy, and the recording says what happened.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { connect, ELICITED, MODERN, SAMPLED_TEXT, textOf } from './support/clients.mjs';
import { callsOf, modernCall, outcomes, send, sessionsOf, startProxy } from './support/proxy.mjs';
import { sandbox } from './support/sandbox.mjs';
import { serveHttp } from './support/servers.mjs';
import { until } from './support/until.mjs';

async function proxied(t, serverName, flags) {
  const box = sandbox(t);
  const server = await serveHttp(box, serverName);
  return { box, server, proxy: await startProxy(box, server.url, flags) };
}

const recorded = (box, outcome) => until(outcome, async () => (await outcomes(box)).includes(outcome));

/** Starts a call that would take long, and cancels it once the recording has it. */
async function cancel(box, client, tool, args) {
  const controller = new AbortController();
  const call = assert.rejects(client.callTool(tool, args, { signal: controller.signal }));
  await recorded(box, `${tool} pending`);
  controller.abort();
  await call;
  await recorded(box, `${tool} cancelled`);
}

/** SDKs list tools when they see fit. */
const story = async (box) => (await outcomes(box)).filter((outcome) => outcome !== 'tools/list ok');

const LONG = 'trigger-long-running-operation';

for (const kind of ['v1', 'v2-legacy', 'python-legacy']) {
  for (const sse of [false, true]) {
    test(`${kind} and server-everything over ${sse ? 'HTTP+SSE' : 'Streamable HTTP'}`, async (t) => {
      const { box, proxy } = await proxied(t, sse ? 'everythingSse' : 'everything');
      const client = await connect(box, kind, { url: proxy.url, sse });
      await until('the tools for our capabilities', async () =>
        (await client.listTools()).some(({ name }) => name === 'trigger-elicitation-request'),
      );

      assert.match(textOf(await client.callTool('echo', { message: 'héllo' })), /héllo/);
      assert.equal((await client.callTool('get-sum', { a: 'one' })).isError, true);
      const sampled = await client.callTool('trigger-sampling-request', { prompt: 'Dinner?' });
      assert.ok(textOf(sampled).includes(SAMPLED_TEXT));
      assert.ok(textOf(await client.callTool('trigger-elicitation-request', {})).includes(ELICITED.name));
      const steps = [];
      await client.callTool(
        LONG,
        { duration: 0.3, steps: 3 },
        { onProgress: (it) => steps.push(it.progress) },
      );
      // A client may handle the last report after the result, and drop it.
      assert.deepEqual(steps.slice(0, 2), [1, 2]);
      await cancel(box, client, LONG, { duration: 60, steps: 1 });
      await client.close();
      await proxy.stop();

      assert.deepEqual(await story(box), [
        'initialize ok',
        'echo ok',
        'get-sum error',
        'trigger-sampling-request ok',
        'sampling/createMessage ok',
        'trigger-elicitation-request ok',
        'elicitation/create ok',
        `${LONG} ok`,
        `${LONG} cancelled`,
      ]);
      const [session, ...others] = await sessionsOf(box);
      assert.deepEqual(others, []);
      assert.equal(session.client.name, kind);
      assert.equal(session.transport, sse ? 'sse' : 'http');
      assert.equal((await callsOf(box))[0].server, 'mcp-servers/everything');
      const frames = await box.text('frames', String(session.id), '--json');
      assert.equal(frames.split('\n').filter((line) => line.includes('notifications/progress')).length, 3);
    });
  }
}

for (const kind of ['v2-modern', 'python-modern']) {
  for (const serverName of ['kitchen', 'kitchenPython']) {
    test(`${kind} and ${serverName} in ${MODERN}`, async (t) => {
      const { box, proxy } = await proxied(t, serverName, ['--name', `${kind}-${serverName}`]);
      const client = await connect(box, kind, proxy.url);

      assert.equal(textOf(await client.callTool('echo', { text: 'héllo' })), 'héllo');
      assert.equal((await client.callTool('burn', {})).isError, true);
      assert.equal(textOf(await client.callTool('suggest', {})), SAMPLED_TEXT);
      assert.equal(textOf(await client.callTool('order', { dish: 'pie' })), `One pie for ${ELICITED.name}.`);
      const steps = [];
      await client.callTool('bake', { steps: 3 }, { onProgress: (it) => steps.push(it.progress) });
      assert.deepEqual(steps, [1, 2, 3]);
      await cancel(box, client, 'simmer', { ms: 60_000 });
      await client.close();
      await proxy.stop();

      assert.deepEqual(
        (await story(box)).filter((outcome) => outcome !== 'server/discover ok'),
        [
          'echo ok',
          'burn error',
          'suggest ok',
          'suggest ok',
          'order ok',
          'order ok',
          'bake ok',
          'simmer cancelled',
        ],
      );
      const sessions = await sessionsOf(box);
      assert.deepEqual(
        sessions.map(({ client, protocol }) => [client.name, protocol]),
        [[kind, MODERN]],
      );
      assert.equal((await callsOf(box))[0].server, `${kind}-${serverName}`);
    });
  }
}

for (const kind of ['v2-auto', 'python-auto']) {
  test(`${kind}'s failed probe and its initialize are one session`, async (t) => {
    const { box, proxy } = await proxied(t, 'everything');
    for (const message of ['first', 'second']) {
      await (await connect(box, kind, proxy.url)).callTool('echo', { message });
    }
    await proxy.stop();

    const calls = (await callsOf(box)).filter(({ method }) => method !== 'tools/list');
    const expected = (await sessionsOf(box)).flatMap(({ id }) =>
      ['server/discover', 'initialize', 'tools/call'].map((method) => [id, method]),
    );
    assert.equal(expected.length, 6);
    assert.deepEqual(
      calls.map(({ session, method }) => [session, method]),
      expected,
    );
  });
}

for (const [serverName, kinds, args] of [
  ['everything', ['v1', 'v2-legacy'], { message: 'hi' }],
  ['everythingSse', ['v1', 'v2-legacy'], { message: 'hi' }],
  ['kitchen', ['v1', 'v2-modern'], { text: 'hi' }],
]) {
  test(`clients that use ${serverName} at once get a session each`, async (t) => {
    const { box, proxy } = await proxied(t, serverName);
    const target = { url: proxy.url, sse: serverName === 'everythingSse' };
    const clients = await Promise.all(kinds.map((kind) => connect(box, kind, target)));
    await Promise.all([0, 1, 0, 1, 1].map((index) => clients[index].callTool('echo', args)));
    await proxy.stop();

    const echoes = (await callsOf(box)).filter(({ tool, status }) => tool === 'echo' && status === 'ok');
    const counts = (await sessionsOf(box)).map(({ id, client }) => [
      client.name,
      echoes.filter(({ session }) => session === id).length,
    ]);
    assert.deepEqual(counts.toSorted(), [
      [kinds[0], 2],
      [kinds[1], 3],
    ]);
  });
}

test('two modern clients that look alike and both use id 1 get their own replies', async (t) => {
  const { box, proxy } = await proxied(t, 'kitchen');
  const call = (name, args, signal) => {
    const body = modernCall(1, name);
    body.params.arguments = args;
    const headers = {
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
      'mcp-protocol-version': MODERN,
      'mcp-method': 'tools/call',
      'mcp-name': name,
    };
    return send(proxy.url, { body, headers, signal });
  };
  const controller = new AbortController();
  const slow = assert.rejects(call('simmer', { ms: 60_000 }, controller.signal));
  await recorded(box, 'simmer pending');
  await call('burn', {});
  await call('echo', { text: 'hi' });
  await recorded(box, 'echo ok');
  assert.deepEqual(await outcomes(box), ['simmer pending', 'burn error', 'echo ok']);
  controller.abort();
  await slow;
  await recorded(box, 'simmer cancelled');
});

test('a server that dies on HTTP+SSE ends the session, and its call is abandoned', async (t) => {
  const { box, server, proxy } = await proxied(t, 'everythingSse');
  const client = await connect(box, 'v1', { url: proxy.url, sse: true });
  const call = assert.rejects(client.callTool(LONG, { duration: 60, steps: 1 }));
  await recorded(box, `${LONG} pending`);
  server.process.kill('SIGKILL');
  await recorded(box, `${LONG} abandoned`);
  assert.equal((await sessionsOf(box))[0].endedBy, 'server');
  await client.close();
  await call;
});
