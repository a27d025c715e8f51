import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { test } from 'node:test';
import { gunzipSync } from 'node:zlib';
import { connect } from './support/clients.mjs';
import { sendJson, serveMock, startProxy } from './support/proxy.mjs';
import { ask, initialize, request, tapPuppet, toolCall } from './support/rpc.mjs';
import { sandbox, tapped } from './support/sandbox.mjs';
import { serveHttp, servers } from './support/servers.mjs';
import { calls, record, recordedCall } from './support/store.mjs';
import { until } from './support/until.mjs';

const [TRACE, PARENT] = ['0af7651916cd43dd8448eb211c80319c', '00ad6b7169203331'];
const SOON = { OTEL_BSP_SCHEDULE_DELAY: '20' };

/** A protobuf message's values, as a list for each field number. */
function fields(bytes) {
  const found = Array.from({ length: 20 }, () => []);
  let at = 0;
  const varint = () => (bytes[at] < 128 ? bytes[at++] : bytes[at++] - 128 + 128 * varint());
  const take = (length) => {
    at += length;
    return bytes.subarray(at - length, at);
  };
  while (at < bytes.length) {
    const tag = varint();
    found[tag >> 3].push([varint, () => take(8).readBigUInt64LE(), () => take(varint())][tag & 7]());
  }
  return found;
}

function fromProtobuf(bytes) {
  const value = ({ 1: [text], 3: [number] }) => text?.toString() ?? number;
  const attributes = (list) =>
    Object.fromEntries(list.map(fields).map((pair) => [String(pair[1]), value(fields(pair[2][0]))]));
  return fields(bytes)[1]
    .map(fields)
    .flatMap((group) =>
      group[2]
        .flatMap((scope) => fields(scope)[2])
        .map(fields)
        .map((span) => ({
          resource: attributes(fields(group[1][0])[1]),
          traceId: span[1][0].toString('hex'),
          spanId: span[2][0].toString('hex'),
          traceState: span[3][0]?.toString(),
          parentSpanId: span[4][0]?.toString('hex'),
          name: String(span[5]),
          kind: span[6][0],
          startTimeUnixNano: String(span[7]),
          endTimeUnixNano: String(span[8]),
          attributes: attributes(span[9]),
          status: span[15]
            .map(fields)
            .map((status) => ({ message: String(status[2]), code: status[3][0] }))[0],
        })),
    );
}

function fromJson(bytes) {
  const attributes = (list) =>
    Object.fromEntries(list.map(({ key, value }) => [key, value.stringValue ?? value.intValue]));
  const unset = { traceState: undefined, parentSpanId: undefined, status: undefined };
  return JSON.parse(bytes).resourceSpans.flatMap(({ resource, scopeSpans }) =>
    scopeSpans[0].spans.map((span) => ({
      ...unset,
      ...span,
      resource: attributes(resource.attributes),
      attributes: attributes(span.attributes),
    })),
  );
}

/** While `collector.answer` is set, it answers in place of taking the spans. */
async function collect(box, tls) {
  const collector = { spans: [], named: (name) => collector.spans.find((span) => span.name === name) };
  const take = ({ request, response, body }) => {
    if (collector.answer) return collector.answer(response);
    const decode = { 'application/x-protobuf': fromProtobuf, 'application/json': fromJson };
    const bytes = request.headers['content-encoding'] === 'gzip' ? gunzipSync(body) : body;
    collector.spans.push(...decode[request.headers['content-type']](bytes));
    response.end();
  };
  return Object.assign(collector, await serveMock(box, take, tls));
}

test('a tap sends calls under the MCP conventions, and an export sends the same', async (t) => {
  const box = sandbox(t, SOON);
  const collector = await collect(box);
  box.env.OTEL_EXPORTER_OTLP_ENDPOINT = collector.origin;
  await record(box, 3, { name: 'unasked' });
  assert.equal(collector.seen.length, 0);

  const client = await connect(box, 'v1', tapped(servers.kitchen, ['--otlp', '--name', 'kitchen']));
  const call = (text, _meta) => client.sdk.callTool({ name: 'echo', arguments: { text }, _meta });
  await call('unsampled', { traceparent: `00-${TRACE}-${PARENT}-00` });
  await call('private words, password=hunter2hunter2', {
    traceparent: `00-${TRACE}-${PARENT}-01`,
    tracestate: 'a=b',
  });
  await client.callTool('burn');
  await assert.rejects(client.sdk.getPrompt({ name: 'recipe', arguments: { dish: 'stew' } }));
  await until('the spans', () => collector.named('prompts/get recipe'));
  await client.close();

  const live = collector.spans.splice(0);
  assert.deepEqual(
    live.map((span) => span.name),
    ['initialize', 'tools/call echo', 'tools/call burn', 'prompts/get recipe'],
  );
  const [opening, echo, burn, prompt] = live;
  const row = (await calls(box, 'server:kitchen', 'tool:echo')).at(-1);
  assert.deepEqual(
    [echo.traceId, echo.parentSpanId, echo.traceState, echo.kind, echo.status, echo.resource],
    [TRACE, PARENT, 'a=b', 3, undefined, { 'service.name': 'kitchen' }],
  );
  assert.deepEqual(echo.attributes, {
    'mcp.method.name': 'tools/call',
    'jsonrpc.request.id': String(row.rpcId),
    'gen_ai.operation.name': 'execute_tool',
    'gen_ai.tool.name': 'echo',
    'mcp.session.id': opening.attributes['mcp.session.id'],
    'session.id': opening.attributes['mcp.session.id'],
    'mcp.protocol.version': '2025-11-25',
    'network.transport': 'pipe',
    'oriel.server.name': 'kitchen',
    'oriel.client.name': 'v1',
    'oriel.call.from': 'client',
    'oriel.call.status': 'ok',
    'oriel.call.id': row.id,
  });
  assert.equal(Number(BigInt(echo.startTimeUnixNano) / 1_000_000n), Date.parse(row.startedAt));
  assert.equal(Number(BigInt(echo.endTimeUnixNano) - BigInt(echo.startTimeUnixNano)) / 1e6, row.durationMs);
  assert.deepEqual([burn.attributes['error.type'], burn.status], ['tool_error', { message: '', code: 2 }]);
  assert.deepEqual(
    [prompt.attributes['error.type'], prompt.attributes['rpc.status_code']],
    ['-32601', '-32601'],
  );
  assert.match(prompt.status.message, /Method not found/);
  assert.equal(new Set(live.map((span) => span.traceId)).size, 4);
  assert(!collector.seen.some(({ body }) => /private|burnt|stew/.test(body)));

  const env = {
    OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json',
    OTEL_EXPORTER_OTLP_COMPRESSION: 'gzip',
    OTEL_EXPORTER_OTLP_HEADERS: 'authorization=Bearer%20key, x-team = a=b',
    OTEL_BSP_MAX_EXPORT_BATCH_SIZE: '3',
  };
  collector.seen.length = 0;
  const schemeless = await box.oriel(['export', '--otlp', '127.0.0.1:9'], { env });
  assert.match(schemeless.stderr, /--otlp takes a URL/);
  const { stderr } = await box.oriel(['export', '--otlp', 'last'], { env });
  assert.match(stderr, /Sent 4 spans to .*\/v1\/traces, without payloads.\nLeft out 1 call: not sampled/);
  assert.deepEqual(collector.spans.splice(0), live);
  assert.deepEqual(
    collector.seen.map(({ request: { url, headers } }) => [url, headers.authorization, headers['x-team']]),
    Array(2).fill(['/v1/traces', 'Bearer key', 'a=b']),
  );

  // The headers belong to the collector that the variables name.
  const other = await collect(box);
  const settings = {
    OTEL_SERVICE_NAME: 'fleet',
    OTEL_RESOURCE_ATTRIBUTES: 'team=a%2Cb',
    OTEL_TRACES_SAMPLER: 'always_on',
  };
  await box.oriel(['export', 'last', '--otlp', other.origin, '--otlp-payloads'], {
    env: { ...env, ...settings },
  });
  assert.equal(other.seen[0].request.headers.authorization, undefined);
  assert.deepEqual(other.spans[0].resource, { 'service.name': 'fleet', team: 'a,b' });
  assert.equal(
    other.spans[2].attributes['gen_ai.tool.call.arguments'],
    '{"text":"private words, password=[redacted]"}',
  );
  assert.match(other.spans[2].attributes['gen_ai.tool.call.result'], /private words/);
  assert.equal(other.named('tools/call burn').status.message, 'The toast is burnt.');
  assert.equal(other.named('prompts/get recipe').attributes['gen_ai.prompt.variable.dish'], 'stew');
  assert(!other.seen[0].body.includes('hunter2'));
});

test('a proxy sends its calls over TLS', async (t) => {
  const box = sandbox(t, { ...SOON, OTEL_EXPORTER_OTLP_CERTIFICATE: 'own.pem' });
  const certify = `openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1
    -keyout own.key -out own.pem -subj /CN=own -addext subjectAltName=IP:127.0.0.1`;
  await box.run(certify.split(/\s+/));
  const [key, cert] = ['own.key', 'own.pem'].map((file) => readFileSync(box.path(file)));
  const collector = await collect(box, { key, cert });
  const { url } = await serveHttp(box, 'kitchen');
  const proxy = await startProxy(box, url, ['--otlp', collector.origin]);
  await (await connect(box, 'v2-modern', proxy.url)).callTool('echo', { text: 'hello' });
  const { attributes } = await until('the span', () => collector.named('tools/call echo'));
  assert.deepEqual(
    ['mcp.protocol.version', 'network.transport', 'server.address', 'server.port'].map(
      (key) => attributes[key],
    ),
    ['2026-07-28', 'tcp', '127.0.0.1', Number(new URL(url).port)],
  );
  await proxy.stop();
});

test('a collector that hangs or fails holds up no call, and gets each span once it is back', async (t) => {
  const box = sandbox(t, { ...SOON, OTEL_EXPORTER_OTLP_TIMEOUT: '600000' });
  const collector = await collect(box);
  const flags = ['--otlp', collector.origin];
  const held = [];
  collector.answer = (response) => held.push(response);
  const tap = await tapPuppet(box, { flags });
  await ask(tap, initialize());
  await until('a request to hang', () => held.length);
  tap.write(toolCall('open', 'hold'));
  for (let id = 1; id <= 20; id++) await ask(tap, toolCall(id, 'large', { bytes: 200_000 }));

  collector.answer = (response) => response.writeHead(503).end();
  held.pop().destroy();
  await tap.waitFor(/oriel: cannot send spans to .*503/);
  collector.answer = undefined;
  await until('every span', () => collector.spans.length >= 21);
  tap.write(toolCall('last', 'crash', { stderr: 'private', code: 3 }));
  assert.equal((await tap.closed).code, 3);
  assert.deepEqual(
    collector.spans.map(({ attributes }) => attributes['error.type'] ?? attributes['jsonrpc.request.id']),
    [...Array.from({ length: 21 }, (_, id) => String(id)), 'abandoned', 'abandoned'],
  );
  assert.equal(tap.stderr.match(/oriel:/g).length, 1);

  collector.answer = () => {};
  const stuck = await tapPuppet(box, { flags });
  await ask(stuck, request(1, 'ping'));
  assert.equal((await stuck.end()).code, 0);
  assert.match(stuck.stderr, /too slow.*`oriel export --otlp` sends them again/);
});

test('the tool sends only where it is configured to, and failures are named', async (t) => {
  const box = sandbox(t);
  const collector = await collect(box);
  const tap = await tapPuppet(box);
  tap.write(toolCall(1, 'hold'));
  await ask(tap, toolCall(2, 'echo', { text: 'hello' }));
  await recordedCall(box, 'tool:echo', 'status:ok');
  const refusal = async (args, env) => {
    const { code, stdout, stderr } = await box.oriel(args, { env });
    assert.notEqual(code, 0, stdout);
    return stderr;
  };

  assert.match(await refusal(['call', 'send_spans']), /no collector is named/);
  writeFileSync(box.path('oriel.config.json'), JSON.stringify({ otlp: { endpoint: collector.origin } }));
  assert.match(
    await refusal(['call', 'send_spans', JSON.stringify({ endpoint: collector.origin })]),
    /endpoint/,
  );
  assert.match(await refusal(['call', 'send_spans', '--reveal']), /always masked/);
  assert.match(await refusal(['export', '--otlp', '--reveal']), /cannot be used with/);
  assert.match(await refusal(['export', '--otlp'], { OTEL_SDK_DISABLED: 'TRUE' }), /OTEL_SDK_DISABLED/);
  assert.match(
    await refusal(['export', '--otlp'], { OTEL_EXPORTER_OTLP_PROTOCOL: 'grpc' }),
    /is grpc; Oriel has http/,
  );
  assert.equal(collector.seen.length, 0);

  const [answer] = await box.json('call', 'send_spans');
  assert.deepEqual([answer.spans, answer.stillOpen, answer.payloads], [1, 1, false]);
  assert.equal(collector.spans[0].name, 'tools/call echo');

  collector.answer = (response) => response.writeHead(401).end();
  assert.match(await refusal(['export', '--otlp']), /cannot send spans to .*401/);
  assert.equal(collector.seen.length, 2);
  collector.answer = (response) =>
    sendJson(response, { partialSuccess: { rejectedSpans: '1', errorMessage: 'too old' } });
  assert.match(
    await refusal(['export', '--otlp'], { OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json' }),
    /rejected 1 span: too old/,
  );
});
