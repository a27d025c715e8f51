// The official SDKs through the tap, against published servers and the examples.

import assert from 'node:assert/strict';
import { mkdirSync, readFileSync } from 'node:fs';
import { describe, test } from 'node:test';
import { CallToolResultSchema, CreateTaskResultSchema } from '@modelcontextprotocol/sdk/types.js';
import { connect, ELICITED, MODERN, SAMPLED_TEXT, textOf } from './support/clients.mjs';
import { sandbox, tapped } from './support/sandbox.mjs';
import { servers } from './support/servers.mjs';
import { calls, endedSession, only, recordedCall, sessions, show } from './support/store.mjs';
import { until } from './support/until.mjs';

const LEGACY = '2025-11-25';
const PROGRESS = 'notifications/progress';

const outline = (rows) => rows.map(({ from, tool, method, status }) => `${from} ${tool ?? method} ${status}`);
const relatedMethods = async (box, call) => (await show(box, call)).related.map(({ method }) => method);

async function session(t, kind, server, flags) {
  const box = sandbox(t);
  return { box, client: await connect(box, kind, tapped(server, flags)) };
}

describe('server-everything', () => {
  for (const kind of ['v1', 'v2-legacy', 'python-legacy']) {
    test(`${kind}: tools, progress, sampling and elicitation`, async (t) => {
      const { box, client } = await session(t, kind, servers.everything);
      const hasSampling = ({ name }) => name === 'trigger-sampling-request';
      await until('the tools that depend on capabilities', async () =>
        (await client.listTools()).some(hasSampling),
      );
      const echoed = await client.callTool('echo', { message: 'héllo ☃' });
      assert.equal(textOf(echoed), 'Echo: héllo ☃');
      assert((await client.callTool('get-sum', { a: 'one', b: 2 })).isError);
      const steps = [];
      const onProgress = ({ progress }) => steps.push(progress);
      await client.callTool('trigger-long-running-operation', { duration: 0.6, steps: 3 }, { onProgress });
      // The last one comes with the result, and a client may drop it.
      assert.equal(steps[0], 1);
      assert(
        textOf(await client.callTool('trigger-sampling-request', { prompt: 'Dinner?' })).includes(
          SAMPLED_TEXT,
        ),
      );
      assert(textOf(await client.callTool('trigger-elicitation-request')).includes(ELICITED.name));
      await client.close();

      assert.partialDeepStrictEqual(await endedSession(box), {
        serverInfo: { name: 'mcp-servers/everything' },
        client: { name: kind, version: '1.0.0' },
        protocol: LEGACY,
        transport: 'stdio',
        endedBy: 'client',
        crashed: false,
        failures: 1,
        missedFrames: 0,
      });
      const recorded = await calls(box, '-method:tools/list');
      assert.deepEqual(outline(recorded), [
        'client initialize ok',
        'client echo ok',
        'client get-sum error',
        'client trigger-long-running-operation ok',
        'client trigger-sampling-request ok',
        'server sampling/createMessage ok',
        'client trigger-elicitation-request ok',
        'server elicitation/create ok',
      ]);
      const [, echo, sum, slow, , sampling, , elicitation] = recorded;
      assert.match(echo.preview, /héllo ☃/);
      assert.deepEqual((await show(box, echo)).response.result.content, echoed.content);
      assert.match(sum.error, /expected number/);
      assert(slow.durationMs >= 590, `${slow.durationMs} ms`);
      assert.deepEqual(await relatedMethods(box, slow), [PROGRESS, PROGRESS, PROGRESS]);
      const sampled = await show(box, sampling);
      assert.equal(sampled.request.params.maxTokens, 100);
      assert.equal(sampled.response.result.content.text, SAMPLED_TEXT);
      assert.deepEqual((await show(box, elicitation)).response.result.content, ELICITED);
    });
  }

  test('a task lasts until it completes, and its polls belong to it', async (t) => {
    const { box, client } = await session(t, 'v1', servers.everything);
    const params = { name: 'simulate-research-query', arguments: { topic: 'glass' }, task: { ttl: 60_000 } };
    const start = () => client.sdk.request({ method: 'tools/call', params }, CreateTaskResultSchema);
    const { tasks } = client.sdk.experimental;
    const [finished, dropped] = [(await start()).task.taskId, (await start()).task.taskId];
    assert.equal((await tasks.getTask(finished)).status, 'working');
    await tasks.cancelTask(dropped);
    assert.match(textOf(await tasks.getTaskResult(finished, CallToolResultSchema)), /Research Report: glass/);
    await client.close();
    await endedSession(box);

    const [first, second] = await calls(box, `tool:${params.name}`);
    assert.partialDeepStrictEqual(first, { status: 'ok', marks: ['task'] });
    assert.partialDeepStrictEqual(second, { status: 'cancelled', marks: ['task'] });
    assert(first.durationMs >= 3900, `the four stages took ${first.durationMs} ms`);
    assert.match(textOf((await show(box, first)).response.result), /Research Report: glass/);
    assert.deepEqual(
      (await calls(box, 'method:tasks/*')).map(({ method, parent }) => [method, parent]),
      [
        ['tasks/get', first.id],
        ['tasks/cancel', second.id],
        ['tasks/result', first.id],
      ],
    );
  });
});

describe('server-filesystem', () => {
  for (const kind of ['v1', 'v2-legacy', 'python-legacy']) {
    test(`${kind}: a file is written and read back`, async (t) => {
      const box = sandbox(t);
      const path = box.path('files/notes.txt');
      const content = 'línea 🪟\r\n'.repeat(20_000);
      mkdirSync(box.path('files'));
      const client = await connect(
        box,
        kind,
        tapped(servers.filesystem(box.path('files')), ['--name', 'files']),
      );
      await client.callTool('write_file', { path, content });
      assert(readFileSync(path, 'utf8') === content);
      assert(textOf(await client.callTool('read_text_file', { path })) === content);
      assert((await client.callTool('read_text_file', { path: `${path}.missing` })).isError);
      await client.close();

      assert.partialDeepStrictEqual(await endedSession(box), { server: 'files', failures: 1, exitCode: 0 });
      const recorded = await calls(box, 'method:tools/call');
      assert.deepEqual(outline(recorded), [
        'client write_file ok',
        'client read_text_file ok',
        'client read_text_file error',
      ]);
      const [write, read, missing] = recorded;
      assert(write.requestBytes > Buffer.byteLength(content));
      assert(textOf((await show(box, read)).response.result) === content);
      assert.match(missing.error, /ENOENT/);
    });
  }
});

describe('the examples', () => {
  const PAIRS = [
    ['v1', 'kitchen', LEGACY],
    ['v1', 'kitchenPython', LEGACY],
    ['v2-legacy', 'kitchen', LEGACY],
    ['v2-modern', 'kitchen', MODERN],
    ['v2-modern', 'kitchenPython', MODERN],
    ['python-legacy', 'kitchenPython', LEGACY],
    ['python-modern', 'kitchen', MODERN],
    ['python-auto', 'kitchenPython', MODERN],
  ];
  const NAMES = { kitchen: 'kitchen', kitchenPython: 'kitchen-py' };

  for (const [kind, server, protocol] of PAIRS) {
    test(`${kind} with ${server}: failure, progress, cancellation and questions`, async (t) => {
      const { box, client } = await session(t, kind, servers[server]);
      assert((await client.callTool('burn')).isError);
      await client.callTool('bake', { steps: 2 }, { onProgress() {} });
      const abort = new AbortController();
      const simmering = client.callTool('simmer', { ms: 60_000 }, { signal: abort.signal });
      await recordedCall(box, 'tool:simmer', 'status:pending');
      abort.abort();
      await assert.rejects(simmering);
      assert.equal(
        textOf(await client.callTool('order', { dish: 'soup' })),
        `One soup for ${ELICITED.name}.`,
      );
      assert.equal(textOf(await client.callTool('suggest')), SAMPLED_TEXT);
      await client.close();

      const expected = {
        server: NAMES[server],
        client: { name: kind },
        protocol,
        failures: 1,
        crashed: false,
      };
      assert.partialDeepStrictEqual(await endedSession(box), expected);
      const recorded = await calls(box, 'method:tools/call,elicitation/create,sampling/createMessage');
      const [burn, bake, simmer, ...questions] = recorded;
      assert.deepEqual(outline([burn, bake, simmer]), [
        'client burn error',
        'client bake ok',
        'client simmer cancelled',
      ]);
      assert.match(burn.error, /The toast is burnt/);
      assert.deepEqual(await relatedMethods(box, bake), [PROGRESS, PROGRESS]);
      assert.deepEqual(await relatedMethods(box, simmer), ['notifications/cancelled']);

      if (protocol === LEGACY) {
        assert.deepEqual(outline(questions), [
          'client order ok',
          'server elicitation/create ok',
          'client suggest ok',
          'server sampling/createMessage ok',
        ]);
      } else {
        const [order, , suggest] = questions;
        assert.deepEqual(
          questions.map(({ tool, status, marks, parent }) => [tool, status, marks, parent]),
          [
            ['order', 'ok', ['inputRequired'], undefined],
            ['order', 'ok', undefined, order.id],
            ['suggest', 'ok', ['inputRequired'], undefined],
            ['suggest', 'ok', undefined, suggest.id],
          ],
        );
      }
    });
  }

  test('overlapping round trips each continue their own call', async (t) => {
    const { box, client } = await session(t, 'v2-modern', servers.kitchen);
    const dishes = ['soup', 'bread', 'pie'];
    await Promise.all(dishes.map((dish) => client.callTool('order', { dish })));
    await client.close();
    await endedSession(box);
    for (const dish of dishes) {
      const [first, retry, ...rest] = await calls(box, 'tool:order', dish);
      assert.deepEqual([first.parent, retry.parent, rest], [undefined, first.id, []]);
    }
  });

  test('a subscription gathers its notifications and never times out', async (t) => {
    const { box, client } = await session(t, 'v2-modern', servers.kitchen, ['--call-timeout', '200ms']);
    const updates = [];
    client.sdk.setNotificationHandler('notifications/resources/updated', ({ params }) =>
      updates.push(params.uri),
    );
    const subscription = await client.sdk.listen({ resourceSubscriptions: ['kitchen://menu'] });
    await client.callTool('add_dish', { dish: 'pie' });
    await until('the update', () => updates.length);

    const abort = new AbortController();
    const later = client.callTool('simmer', { ms: 60_000 }, { signal: abort.signal });
    await recordedCall(box, 'tool:simmer', 'status:timeout');
    const listen = only(await calls(box, 'method:subscriptions/listen'));
    assert.partialDeepStrictEqual(listen, { status: 'pending', failed: false, marks: ['subscription'] });
    assert.deepEqual(await relatedMethods(box, listen), [
      'notifications/subscriptions/acknowledged',
      'notifications/resources/updated',
    ]);

    abort.abort();
    await assert.rejects(later);
    await subscription.close();
    await client.close();
    assert.equal((await endedSession(box)).failures, 1);
    assert.equal(only(await calls(box, 'status:failed')).tool, 'simmer');
    assert.equal((await show(box, listen)).status, 'cancelled');
  });
});

describe('version negotiation', () => {
  for (const [server, protocol, args] of [
    ['kitchen', MODERN, { text: 'hi' }],
    ['everything', LEGACY, { message: 'hi' }],
  ]) {
    test(`v2-auto with ${server}: the throwaway probe is folded away`, async (t) => {
      const { box, client } = await session(t, 'v2-auto', servers[server]);
      await client.callTool('echo', args);
      await client.close();

      const real = await endedSession(box);
      assert.partialDeepStrictEqual(real, { protocol, probe: false, failures: 0 });
      const probe = only(await sessions(box, 'is:probe'));
      assert.partialDeepStrictEqual(probe, { status: 'ended', calls: 1, failures: 0, crashed: false });
      assert.equal(only(await calls(box, 'tool:echo')).session, real.id);
      assert.deepEqual(await calls(box, 'status:failed'), []);
    });
  }

  test('python-auto with everything: the refused probe is no failure', async (t) => {
    const { box, client } = await session(t, 'python-auto', servers.everything);
    await client.callTool('echo', { message: 'hi' });
    await client.close();

    assert.partialDeepStrictEqual(await endedSession(box), { protocol: LEGACY, failures: 0 });
    const [discover, initialize] = await calls(box);
    assert.partialDeepStrictEqual(discover, {
      method: 'server/discover',
      status: 'error',
      failed: false,
      marks: ['negotiation'],
    });
    assert.partialDeepStrictEqual(initialize, { method: 'initialize', status: 'ok' });
  });
});
