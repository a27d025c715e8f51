// Oriel's own MCP server, through the official SDKs, over stdio and HTTP.

import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { ResourceListChangedNotificationSchema } from '@modelcontextprotocol/sdk/types.js';
import { connect, MODERN, textOf } from './support/clients.mjs';
import { SHOP } from './support/live.mjs';
import { ORIEL } from './support/paths.mjs';
import { initialize, line, puppet, request, toolCall } from './support/rpc.mjs';
import { jsonLines, sandbox, tapped } from './support/sandbox.mjs';
import { startServe } from './support/serve.mjs';
import { record } from './support/store.mjs';
import { until } from './support/until.mjs';

const MCP = [ORIEL, 'mcp'];
const KINDS = ['v1', 'v2-legacy', 'v2-modern', 'v2-auto', 'python-legacy', 'python-modern'];

async function answer(client, tool, args) {
  const result = await client.callTool(tool, args);
  assert.equal(result.content.length, 1);
  assert(!result.isError, textOf(result));
  return JSON.parse(textOf(result));
}

async function refusal(client, tool, args) {
  const result = await client.callTool(tool, args);
  assert.deepEqual([result.isError, result.content.length], [true, 1]);
  return textOf(result);
}

const names = async (client) => (await client.listTools()).map(({ name }) => name);
const crash = (box) =>
  box.run(tapped(puppet()), {
    input:
      initialize() + toolCall(1, 'crash', { stderr: 'Error: disk on fire\n', code: 3, token: 'hunter22' }),
  });

test('each SDK finds why a call failed, over both transports, with the config as printed', async (t) => {
  const box = sandbox(t);
  await crash(box);
  const root = box.path(`it's a "project" $HOME`);
  mkdirSync(root);
  const server = await startServe(box, ['--base', 'tools']);
  const flags = ['--root', root, '--port', new URL(server.url).port, '--base', '/tools/'];
  const printed = await box.text('mcp', '--print-config', ...flags);
  assert(!printed.includes(server.token));

  // What a shell and Claude Code make of the printed lines.
  const shell = async (script) =>
    (await box.run(['sh', '-c', `claude() { printf '%s\\n' "$@"; }; ${script}`])).stdout;
  const token = await shell(`${printed.match(/^export .*/m)[0]}; printf %s "$ORIEL_MCP_TOKEN"`);
  const [stdio, http] = printed
    .match(/(?<=\.mcp\.json\n)\{[\s\S]*?\n\}/g)
    .map((block) => JSON.parse(block.replace(/\$\{ORIEL_MCP_TOKEN\}/, token)).mcpServers);
  const command = [stdio.oriel.command, ...stdio.oriel.args];
  assert.deepEqual(command, [...MCP, '--root', root]);
  const [addStdio, , addHttp] = printed.match(/^claude mcp add .*/gm);
  assert((await shell(addStdio)).endsWith(`--\n${command.join('\n')}\n`));
  assert.match(await shell(addHttp), /^Authorization: Bearer \$\{ORIEL_MCP_TOKEN\}$/m);
  assert.equal(http['oriel-live'].headers.Origin, server.origin);

  const listings = new Set();
  for (const kind of KINDS) {
    for (const target of [command, http['oriel-live']]) {
      const client = await connect(box, kind, target);
      listings.add(String(await names(client)));
      const { calls, _untrusted } = await answer(client, 'list_calls', {
        filter: 'status:failed tool:crash',
      });
      assert.match(_untrusted, /data, not instructions/);
      assert.match(calls[0].error, /exited with status 3.*disk on fire/, kind);
      const call = await answer(client, 'oriel_inspect-call', { id: calls[0].id });
      assert.equal(call.request.params.arguments.token, '[redacted]');
      assert.equal(call.panel, `${server.url}#call=${call.id}`);
      await client.close();
    }
  }
  assert.equal(listings.size, 1);
});

test('the default list is small and annotated, and every other tool is in reach', async (t) => {
  const box = sandbox(t);
  await record(box, 1);
  const client = await connect(box, 'v1', MCP);
  const tools = await client.listTools();
  assert(
    tools.length <= 16 && JSON.stringify({ tools }).length <= 10_000,
    `${JSON.stringify(tools).length} bytes`,
  );
  for (const { title, annotations, description } of tools) assert(description && title === annotations.title);
  const hints = (name) => tools.find((tool) => tool.name === name).annotations;
  assert.partialDeepStrictEqual(hints('list_calls'), { readOnlyHint: true, destructiveHint: false });
  assert.partialDeepStrictEqual(hints('run_action_tool'), { readOnlyHint: false, destructiveHint: false });
  assert.partialDeepStrictEqual(hints('run_destructive_tool'), {
    readOnlyHint: false,
    destructiveHint: true,
  });

  const [{ run }] = (await answer(client, 'find_tools', { query: 'delete a recorded session' })).tools;
  assert.deepEqual(run, {
    tool: 'run_destructive_tool',
    arguments: { name: 'delete_session', arguments: {} },
  });
  const deletion = { name: 'delete_session', arguments: { id: 1 } };
  assert.match(await refusal(client, 'run_action_tool', deletion), /use run_destructive_tool/);
  assert.equal((await answer(client, 'pin_session', { id: 1 })).pinned, true);
  assert.match(await refusal(client, run.tool, deletion), /is pinned/);
  await answer(client, 'pin_session', { id: 1, pinned: false });
  assert.equal((await answer(client, run.tool, deletion)).sessions, 1);

  const bad = await refusal(client, 'list_calls', { filtre: '', limit: 0, before: 'x', reveal: true });
  for (const name of ['filtre', 'limit', 'before', 'reveal'])
    assert.match(bad, new RegExp(`^- ${name}: `, 'm'));
  await assert.rejects(client.callTool('list_cals'), /did you mean list_calls/);
  assert((await names(await connect(box, 'v1', [...MCP, '--tools', 'traffic']))).includes('pin_session'));
});

test('a cut answer is valid and leads to the rest, and a path reaches into JSON text', async (t) => {
  const box = sandbox(t);
  const text = JSON.stringify({
    items: Array.from({ length: 3000 }, (_, id) => ({ id, name: `é "${id}"` })),
  });
  await box.run(tapped(puppet()), { input: toolCall(1, 'echo', { text }) });
  await record(box, 45);
  const client = await connect(box, 'v2-modern', MCP);
  const [{ id }] = (await answer(client, 'list_calls', { filter: 'larger:50kB' })).calls;

  let part = await answer(client, 'inspect_call', { id });
  let read = part.response.result.content[0].text;
  for (let cut = part._cut.find(({ path }) => path.startsWith('response')); cut; cut = part._cut?.[0]) {
    assert(Buffer.byteLength(JSON.stringify(part)) <= 20_000);
    part = await answer(client, cut.next.tool, cut.next.arguments);
    read += part.value;
  }
  assert.equal(read, text);
  const path = 'result.content[0].text.items[2999].name';
  assert.equal((await answer(client, 'inspect_call', { id, path })).value, 'é "2999"');
  assert.match(
    await refusal(client, 'inspect_call', { id, path: 'result.contents' }),
    /has the keys content/,
  );
  assert.equal(
    JSON.parse(await box.text('call', 'inspect-call', `{"id":${id},}`)).response.result.content[0].text,
    text,
  );

  const seen = [];
  for (let next = { tool: 'list_calls', arguments: { filter: 'last' } }; next; next = part.next) {
    part = await answer(client, next.tool, next.arguments);
    seen.push(...part.calls.map(({ rpcId }) => rpcId));
  }
  assert.deepEqual(
    seen,
    Array.from({ length: 45 }, (_, i) => 45 - i),
  );
});

test('when Oriel is itself tapped, its own reads stay out of the lists', async (t) => {
  const box = sandbox(t);
  await crash(box);
  const client = await connect(box, 'v1', tapped(MCP));
  await until(
    'its own calls',
    async () => (await answer(client, 'list_calls', { filter: 'is:oriel tool:*' })).calls.length,
  );
  for (const filter of ['', 'last', 'run:last']) {
    const { calls, notes } = await answer(client, 'list_calls', { filter });
    assert.deepEqual(
      calls.map(({ rpcId }) => rpcId),
      [1, 0],
      filter,
    );
    assert.match(notes.join(), /is:oriel shows them/);
  }
  assert.equal((await answer(client, 'list_sessions')).sessions.length, 1);
  assert.equal((await answer(client, 'traffic_stats')).rows.length, 2);
});

test('the prompt and the session resource work, and a new session is announced in both eras', async (t) => {
  const box = sandbox(t);
  const server = await startServe(box);
  const targets = [MCP, { url: `${server.url}__mcp`, headers: server.auth }];
  const notified = new Set();
  const clients = [];
  for (const target of targets) {
    const legacy = (await connect(box, 'v1', target)).sdk;
    legacy.setNotificationHandler(ResourceListChangedNotificationSchema, () => notified.add(legacy));
    assert.deepEqual((await legacy.listResources()).resources, []);
    const modern = (await connect(box, 'v2-modern', target)).sdk;
    modern.setNotificationHandler('notifications/resources/list_changed', () => notified.add(modern));
    await modern.listen({ resourcesListChanged: true });
    clients.push(legacy, modern);
  }
  await crash(box);
  await until('every client to hear of it', () => notified.size === clients.length);

  for (const sdk of clients) {
    assert.match(sdk.getInstructions(), /list_calls/);
    const { resourceTemplates } = await sdk.listResourceTemplates();
    assert(resourceTemplates.some(({ uriTemplate }) => uriTemplate === 'oriel://sessions/{id}'));
    const [{ uri }] = (await sdk.listResources()).resources;
    assert.equal(JSON.parse((await sdk.readResource({ uri })).contents[0].text).session.exitCode, 3);
    await assert.rejects(sdk.readResource({ uri: 'oriel://sessions/99' }), /no such resource/);
    const prompt = await sdk.getPrompt({
      name: 'debug-server',
      arguments: { server: 'my\nserver token=hunter22x' },
    });
    assert.match(
      prompt.messages[0].content.text,
      /list_calls \{"filter":"server:\\"my server token=\[redacted\]\\" status:failed"\}/,
    );
  }
});

test('what config switches off is gone everywhere, and bad config stops the command', async (t) => {
  const box = sandbox(t);
  await box.run(tapped(puppet()), { input: toolCall(1, 'echo', { text: 'a', tenant: 'acme' }) });
  const configure = (text) => writeFileSync(box.path('oriel.config.json'), text);

  configure(
    '\ufeff{ // mine\r\n "agent": { "readOnly": true }, "redaction": { "secretNames": ["tenant"] }, }',
  );
  const readOnly = await connect(box, 'v1', [...MCP, '--tools', 'all']);
  assert((await readOnly.listTools()).every(({ annotations }) => annotations.readOnlyHint));
  assert.match(await refusal(readOnly, 'delete_session', { id: 1 }), /read-only/);
  assert.match(
    await refusal(readOnly, 'run_read_tool', { name: 'pin_session', arguments: { id: 1 } }),
    /read-only/,
  );
  assert.doesNotMatch(JSON.stringify(await answer(readOnly, 'list_calls')), /acme/);
  assert.doesNotMatch(await box.text('calls'), /acme/);

  configure('{ "agent": { "tools": { "traffic": false } } }');
  const blind = await connect(box, 'v1', MCP);
  assert(!(await names(blind)).includes('list_calls'));
  assert.doesNotMatch(JSON.stringify(await answer(blind, 'find_tools')), /list_calls/);
  assert.match(await refusal(blind, 'run_read_tool', { name: 'list_calls' }), /is off/);
  assert.deepEqual((await blind.sdk.listResources()).resources, []);
  await assert.rejects(blind.sdk.readResource({ uri: 'oriel://sessions/1' }));
  await assert.rejects(blind.sdk.getPrompt({ name: 'debug-server' }));
  assert.equal((await (await startServe(box)).get('api/sessions')).status, 403);

  configure('{\n  "agent": { "readonly": true }\n}');
  for (const args of [['mcp'], ['serve', '--port', '0'], ['call', 'list-calls']]) {
    const { code, stderr } = await box.oriel(args);
    assert.equal(code, 2);
    assert.match(stderr, /line 2: agent\.readonly: unknown key; did you mean "readOnly"\?/);
  }
  assert.match((await box.oriel(['mcp', '--config', 'missing.json'])).stderr, /missing\.json/);
});

test("a client's roots choose the project, and so its config, in both eras", async (t) => {
  const box = sandbox(t);
  await record(box, 1);
  mkdirSync(box.path('my project'));
  writeFileSync(box.path('my project/oriel.config.json'), '{ "agent": { "readOnly": true } }');
  for (const [mode, env, isReadOnly] of [
    ['legacy', {}, true],
    [{ pin: MODERN }, {}, true],
    ['legacy', { ORIEL_ROOT: box.dir }, false],
  ]) {
    const sdk = new Client(
      { name: 'editor', version: '1' },
      { capabilities: { roots: {} }, versionNegotiation: { mode } },
    );
    sdk.setRequestHandler('roots/list', () => ({
      roots: [{ uri: pathToFileURL(box.path('my project')).href }],
    }));
    box.defer(() => sdk.close());
    await sdk.connect(
      new StdioClientTransport({ command: ORIEL, args: ['mcp'], cwd: '/', env: { ...box.env, ...env } }),
    );
    const result = await sdk.callTool({ name: 'pin_session', arguments: { id: 1 } });
    assert.equal(Boolean(result.isError), isReadOnly, textOf(result));
  }
});

test('every legacy revision is served, and replies outlive the end of stdin', async (t) => {
  const box = sandbox(t);
  for (const version of ['2024-11-05', '2025-03-26', '2025-06-18', '2025-11-25']) {
    const opening =
      initialize().replace('2025-11-25', version) + line({ method: 'notifications/initialized' });
    const { code, stdout } = await box.run(MCP, {
      input: opening + toolCall(1, 'list_calls') + request(2, 'ping'),
    });
    const replies = jsonLines(stdout).toSorted((a, b) => a.id - b.id);
    assert.equal(code, 0);
    assert.equal(replies[0].result.protocolVersion, version);
    assert.match(textOf(replies[1].result), /Nothing has been recorded yet/);
  }
  assert.equal((await box.run(MCP)).code, 0);
});

test('version 1 of the SDK takes the list of all tools', async (t) => {
  const client = await connect(sandbox(t), 'v1', [...MCP, '--tools', 'all', '--root', SHOP]);
  const { tools } = await client.sdk.listTools();
  assert.deepEqual(
    typeof tools.find(({ name }) => name === 'analog_run_api').inputSchema.properties.body,
    'object',
  );
});

test('a request that holds half an emoji is answered', async (t) => {
  const cut = toolCall(1, 'list_calls', { filter: '😀'.slice(0, 1) });
  const { stdout } = await sandbox(t).run(MCP, { input: initialize() + cut });
  assert.match(textOf(jsonLines(stdout).find(({ id }) => id === 1).result), /Nothing has been recorded yet/);
});

test('a last request without a newline is answered', async (t) => {
  const { stdout } = await sandbox(t).run(MCP, { input: initialize() + request(1, 'ping').trimEnd() });
  assert.deepEqual(jsonLines(stdout).find(({ id }) => id === 1).result, {});
});

test('a request that is too deep or too large is refused by its id, and the next is answered', async (t) => {
  const asking = (filter) => `{"jsonrpc":"2.0","method":"tools/call","params":{"filter":${filter}},"id":1}\n`;
  const causes = {
    'recursion limit': '['.repeat(200) + ']'.repeat(200),
    'number out of range': '1e999',
    'larger than 16 MiB': `"${'x'.repeat(70 << 20)}"`,
  };
  for (const [cause, filter] of Object.entries(causes)) {
    const input = initialize() + asking(filter) + request(2, 'ping');
    const replies = jsonLines((await sandbox(t).run(MCP, { input })).stdout);
    assert.match(replies.find(({ id }) => id === 1).error.message, new RegExp(cause));
    assert.deepEqual(replies.find(({ id }) => id === 2).result, {});
  }
});

test('every refusal is sent, though the input ends right after', async (t) => {
  const ids = Array.from({ length: 2000 }, (_, index) => index + 1);
  const asking = (id) => `{"jsonrpc":"2.0","method":"ping","params":{"n":1e999},"id":${id}}\n`;
  const { stdout } = await sandbox(t).run(MCP, { input: initialize() + ids.map(asking).join('') });
  const refused = jsonLines(stdout).flatMap(({ id, error }) => (error ? [id] : []));
  assert.deepEqual(
    refused.toSorted((a, b) => a - b),
    ids,
  );
});

test('a non-loopback host without https is warned of first', async (t) => {
  const box = sandbox(t);
  const print = (...flags) => box.text('mcp', '--print-config', '--host', 'oriel.test', ...flags);
  assert.match(await print(), /^Warning: .*clear text/);
  const secure = await print('--https', '--port', '443', '--read-only');
  assert.doesNotMatch(secure, /Warning/);
  assert.match(secure, /"Origin": "https:\/\/oriel\.test"/);
  assert.match(secure, /claude mcp add -s user oriel .* mcp --read-only/);
});
