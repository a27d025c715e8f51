// The commands that read, move and remove recordings.

import assert from 'node:assert/strict';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { test } from 'node:test';
import { ORIEL } from './support/paths.mjs';
import { ask, initialize, line, puppet, reply, request, tapPuppet, toolCall } from './support/rpc.mjs';
import { jsonLines, Sandbox, sandbox, tapped } from './support/sandbox.mjs';
import { calls, only, sessions, storeFile } from './support/store.mjs';

const ESCAPE = '\u001b';

/** An export of one session whose frames are `[milliseconds, channel, text]`. */
function exportOf(frames, { server = 'shop', start = Date.UTC(2026, 0, 1) } = {}) {
  const at = (ms) => new Date(start + ms).toISOString();
  const ending = { endedBy: 'client', reason: 'done', exitCode: 0, signal: null, crashed: false };
  return [
    { type: 'header', format: 'oriel-recording', version: 1 },
    { type: 'session', id: 1, server, startedAt: at(0), endedAt: at(frames.at(-1)[0]), ending, about: {} },
    ...frames.map(([ms, channel, text], i) => ({
      type: 'frame',
      session: 1,
      number: i + 1,
      at: at(ms),
      channel,
      text,
    })),
    { type: 'end' },
  ]
    .map((row) => `${JSON.stringify(row)}\n`)
    .join('');
}

async function imported(box, text) {
  const { code, stderr } = await box.oriel(['import', '-'], { input: text });
  assert.equal(code, 0, stderr);
}

const text = (value) => ({ content: [{ type: 'text', text: value }] });
const SEARCH = { name: 'search', description: 'Finds things.', inputSchema: { type: 'object' } };
const SHOP = [
  [0, 'client', initialize()],
  [1, 'server', reply(0, { protocolVersion: '2025-11-25' })],
  [2, 'client', request(1, 'tools/list')],
  [3, 'server', reply(1, { tools: [SEARCH, { name: 'unused', inputSchema: {} }] })],
  [10, 'client', toolCall(2, 'search', { query: 'red shoes', password: 'hunter22' })],
  [20, 'server', reply(2, text('x'.repeat(5000)))],
  [30, 'client', toolCall(3, 'search', { query: 'CAFE' }).replace('CAFE', 'caf\\u00e9')],
  [35, 'stderr', 'index is cold\n'],
  [930, 'server', reply(3, { ...text(`no ${ESCAPE}[31mindex\u009b`), isError: true })],
  [940, 'client', toolCall(4, "it's 100%")],
  [950, 'server', line({ id: 4, error: { code: -32602, message: 'Unknown tool' } })],
  // Past the idle gap, so in a second run.
  [600_000, 'client', toolCall(5, 'search', { query: 'hats' })],
  [600_100, 'stderr', 'out of memory\n'],
];

test('one filter language picks calls', async (t) => {
  const box = sandbox(t);
  await imported(box, exportOf(SHOP));
  for (const [filter, rpcIds] of [
    [['tool:SEARCH'], [2, 3, 5]],
    [
      ['tool:se*', '-status:ok'],
      [3, 5],
    ],
    [["tool:it's 100%", 'last'], [4]],
    [['tool:_*'], []],
    [['status:failed'], [3, 4, 5]],
    [
      ['status:error,abandoned', 'method:tools/call', 'faster:200ms'],
      [4, 5],
    ],
    [['slower:500ms'], [3]],
    [['larger:4kB'], [2]],
    [['run:last'], [5]],
    [['run:1 tool:search "red shoes"'], [2]],
    [['red shoes'], [2]],
    [['CAFÉ'], [3]],
    [
      ['tool:search', '-"shoes"'],
      [3, 5],
    ],
    [['-32602'], [4]],
    [['since:2026-01-01T00:05:00Z'], [5]],
    [['until:2026-01-01T00:00:00.005Z'], [0, 1]],
    [['since:10m'], []],
    [['server:shop', 'client:raw', 'from:server'], []],
    // A right guess at a secret and a wrong one get the same answer.
    [['hunter22'], []],
    [['hunter22', '--reveal'], [2]],
  ]) {
    assert.deepEqual(
      (await calls(box, ...filter)).map(({ rpcId }) => rpcId),
      rpcIds,
      filter.join(' '),
    );
  }
  assert.equal(only(await calls(box, 'kind:stderr', 'memory')).preview, 'out of memory');

  for (const [filter, message] of [
    ['staus:failed', /Did you mean status:failed/],
    ['slower:fast', /"fast" is not a duration/],
    ['session:9', /there is no session 9/],
  ]) {
    const { code, stderr } = await box.oriel(['calls', filter]);
    assert.equal(code, 2);
    assert.match(stderr, message);
  }
});

test('stats gives counts, percentiles, largest results and the cost of definitions', async (t) => {
  const box = sandbox(t);
  await imported(box, exportOf(SHOP));
  const rows = await box.json('stats');
  const largest = only(await calls(box, 'larger:4kB'));
  assert.partialDeepStrictEqual(rows[0], {
    tool: 'search',
    calls: 3,
    failures: 2,
    p50Ms: 10,
    p95Ms: 900,
    definitionTokens: Math.ceil((JSON.stringify(SEARCH).length - 1) / 4),
  });
  assert.partialDeepStrictEqual(rows[0].largestResults[0], {
    call: largest.id,
    bytes: largest.responseBytes,
  });
  assert.partialDeepStrictEqual(
    rows.find(({ tool }) => tool === 'unused'),
    { calls: 0 },
  );
  assert.equal(only(await box.json('stats', 'slower:500ms')).calls, 1);
});

test('terminal output fits, obeys NO_COLOR, masks, and shows control codes as text', async (t) => {
  const box = sandbox(t);
  await imported(box, exportOf(SHOP, { server: `日本語${ESCAPE}]0;title\u0007` }));
  const failed = String(only(await calls(box, 'slower:500ms')).id);
  for (const args of [
    ['calls'],
    ['sessions'],
    ['stats'],
    ['frames', 'last'],
    ['show', failed],
    ['show', '3'],
  ]) {
    const { stdout } = await box.oriel(args, { env: { COLUMNS: '70', CLICOLOR_FORCE: '1', NO_COLOR: '1' } });
    assert.doesNotMatch(stdout.replaceAll('\n', ''), /\p{Cc}|hunter22/u, args[0]);
    if (args[0] === 'calls')
      assert(
        stdout.split('\n').every((row) => row.length <= 70),
        stdout,
      );
  }
  assert(
    (await box.oriel(['calls'], { env: { CLICOLOR_FORCE: '1' } })).stdout.includes(`${ESCAPE}[31merror`),
  );
  assert.match(await box.text('show', failed), /index is cold/);
  assert.match(await box.text('show', '3', '--reveal'), /hunter22/);
  assert.doesNotMatch(await box.text('calls', '--json'), /\u009b/);
});

test('--follow prints each call once it ends, from any tap', async (t) => {
  const box = sandbox(t);
  const tap = await tapPuppet(box, { flags: ['--call-timeout', '300ms'] });
  await ask(tap, toolCall(1, 'echo', { text: 'before' }));
  const follower = box.spawn([ORIEL, 'calls', '--follow', '--json']);
  await follower.waitFor(/before/);
  tap.write(toolCall(2, 'hold'));
  await follower.waitFor(/"timeout"/);
  await ask(tap, toolCall(3, 'release'));
  await follower.waitFor(/"release"/);
  await follower.waitFor(/"hold","status":"ok"/);
  const seen = jsonLines(follower.stdout).map(({ tool, status }) => `${tool} ${status}`);
  assert.deepEqual(seen.toSorted(), ['echo ok', 'hold ok', 'hold timeout', 'release ok']);
});

test('an export is masked and says where, and with --reveal comes back to the byte', async (t) => {
  const box = sandbox(t);
  const odd = Buffer.concat([
    Buffer.from('\ufeffnot json\r\n\n'),
    Buffer.from([0xff, 0x0a]),
    Buffer.from('no newline'),
  ]);
  const input = Buffer.concat([Buffer.from(toolCall(1, 'echo', { api_key: 'hunter22' })), odd]);
  await box.run(tapped(['cat']), { input });

  const masked = jsonLines(await box.text('export')).find((row) => row.type === 'frame');
  const [[start, end]] = masked.masked;
  assert.equal(masked.text.slice(start, end), '[redacted]');
  assert.doesNotMatch(await box.text('export', '--format', 'har'), /hunter22/);

  await box.text('export', 'last', '--reveal', '--out', 'saved.jsonl');
  assert.equal(statSync(box.path('saved.jsonl')).mode & 0o777, 0o600);
  const saved = readFileSync(box.path('saved.jsonl'), 'utf8');
  const other = new Sandbox();
  box.defer(() => other.close());
  await imported(other, `\ufeff${saved.replaceAll('\n', '\r\n')}\r\n`);
  assert.deepEqual(jsonLines(await other.text('export', '--reveal')), jsonLines(saved));
  assert.deepEqual(await calls(other), await calls(box));
  assert.equal(only(await sessions(other)).imported, true);
});

test('a preview decodes escapes and keeps big numbers, and an export never replaces the store', async (t) => {
  const box = sandbox(t);
  const input = toolCall(1, 'find', { q: 'Q' }).replace('"Q"', '"caf\\u00e9","n":12345678901234567890123');
  await box.run(tapped(['sh', '-c', 'cat >/dev/null']), { input });
  const { code, stderr } = await box.oriel(['export', '--out', storeFile(box)]);
  assert.equal(code, 2);
  assert.match(stderr, /is the store itself/);
  assert.equal(only(await calls(box)).preview, '{"q":"café","n":12345678901234567890123}');
});

test('a filtered export holds only what matched, and the handshake', async (t) => {
  const box = sandbox(t);
  await imported(box, exportOf(SHOP));
  await imported(box, await box.text('export', 'slower:500ms'));
  assert.deepEqual(
    (await calls(box, 'last')).map(({ rpcId }) => rpcId),
    [0, 1, 3],
  );
  assert.equal(only(await sessions(box, 'last')).missedFrames, 0);

  await box.text('export', '1', 'tool:search', '--out', 'calls.HAR');
  const { entries } = JSON.parse(readFileSync(box.path('calls.HAR'), 'utf8')).log;
  assert.deepEqual(
    entries.map(({ time, response }) => [time, response.status]),
    [
      [10, 200],
      [900, 500],
      [100, 0],
    ],
  );
  assert.equal(JSON.parse(entries[1].request.postData.text).params.arguments.query, 'café');
});

test('a bad import names its fault and leaves nothing behind', async (t) => {
  const box = sandbox(t);
  const good = exportOf(SHOP);
  const lines = good.split('\n');
  for (const [content, message] of [
    ['', /it is empty/],
    ['{"log":{"entries":[]}}', /not what `oriel export` writes/],
    [good.replace('"version":1', '"version":2'), /from a newer Oriel/],
    [lines.slice(0, -3).join('\n'), /cut short/],
    [lines.with(4, lines[4].slice(0, 30)).join('\n'), /line 5: EOF/],
    [lines.with(4, lines[3]).join('\n'), /line 5: frame 2 is repeated/],
  ]) {
    writeFileSync(box.path('bad.jsonl'), content);
    const { code, stderr } = await box.oriel(['import', 'bad.jsonl']);
    assert.equal(code, 2);
    assert.match(stderr, message);
    assert.deepEqual(await sessions(box), []);
  }
});

test('prune spares what was imported or pinned unless it is named, and never guesses', async (t) => {
  const box = sandbox(t);
  await imported(box, exportOf(SHOP));
  for (const name of ['kept', 'old'])
    await box.run(tapped(puppet(), ['--name', name]), { input: initialize() });
  await box.text('pin', '2');
  const names = async () => (await sessions(box)).map(({ server }) => server);
  for (const args of [[], [''], ['old']]) assert.equal((await box.oriel(['prune', ...args])).code, 2);
  await box.text('prune', '--all', '--dry-run');
  await box.text('prune', '--older-than', '1d');
  assert.deepEqual(await names(), ['shop', 'kept', 'old']);
  await box.text('prune', '--all');
  assert.deepEqual(await names(), ['shop', 'kept']);
  await box.text('prune', '1');
  assert.deepEqual(await names(), ['kept']);
});

test('the demo records fast, slow, failing and overlapping calls through the tap', async (t) => {
  const box = sandbox(t);
  assert.match(await box.text('demo'), /rebuild_index\s+ok[\s\S]*No weather station/);
  const slow = only(await calls(box, 'tool:rebuild_index'));
  const during = (call) =>
    call.startedAt > slow.startedAt &&
    Date.parse(call.startedAt) < Date.parse(slow.startedAt) + slow.durationMs;
  assert(slow.durationMs > 500);
  assert((await calls(box, 'status:failed')).some(during));
  const recorded = await sessions(box, 'run:last');
  assert.deepEqual(
    recorded.map(({ server, exitCode }) => [server, exitCode]),
    [
      ['demo-notes', 0],
      ['demo-weather', 0],
    ],
  );
});
