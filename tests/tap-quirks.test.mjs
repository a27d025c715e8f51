// What real stdio peers get wrong is forwarded unchanged, and recorded.

import assert from 'node:assert/strict';
import { existsSync, writeFileSync } from 'node:fs';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { ask, line, puppet, reply, request, tapPuppet, toolCall } from './support/rpc.mjs';
import { sandbox, tapped } from './support/sandbox.mjs';
import { calls, endedSession, frameBytes, MIB, only, show } from './support/store.mjs';
import { until } from './support/until.mjs';

const BOM = '\ufeff';
const bytes = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part)));
const crlf = (text) => text.replaceAll('\n', '\r\n');
const framed = (text) => `Content-Length: ${Buffer.byteLength(text.trim())}\r\n\r\n${text.trim()}`;
const withByte = (text, byte) => bytes(text.split('?')[0], [byte], text.split('?')[1]);
const PING = request(1, 'ping');

/** A server that reads all of its input, and only then writes `output`. Checks both ways, on the wire and stored. */
async function converse(box, input, output) {
  writeFileSync(box.path('output'), output);
  const tap = await box.run(tapped(['sh', '-c', 'cat > input; cat output']), { input });
  assert.equal(tap.code, 0, tap.stderr);
  assert(tap.stdoutBytes.equals(bytes(output)), 'the client got other bytes');
  assert((await box.run(['cat', 'input'])).stdoutBytes.equals(bytes(input)), 'the server got other bytes');
  assert(Buffer.concat(await frameBytes(box, 'client')).equals(bytes(input)), 'other input is stored');
  assert(Buffer.concat(await frameBytes(box, 'server')).equals(bytes(output)), 'other output is stored');
}

const QUIRKS = {
  'logs on stdout': {
    output: `listening on stdio\n{"level":"info","msg":"up"}\n42\n${reply(1)}`,
    strays: ['listening on stdio', '{"level":"info","msg":"up"}', '42'],
  },
  'blank lines': { input: `\n${PING}\r\n`, output: `\n\n${reply(1)}` },
  CRLF: { input: crlf(PING), output: crlf(reply(1)) },
  'a BOM from both sides': { input: BOM + PING, output: BOM + reply(1) },
  'invalid UTF-8': {
    input: withByte(toolCall(1, 'echo', { text: 'a?b' }), 0xe9),
    output: withByte(reply(1, { text: 'a?b' }), 0x97),
  },
  'lines of 11 MiB': {
    input: toolCall(1, 'echo', { text: 'lorem ip'.repeat((11 * MIB) / 8) }),
    output: reply(1, { text: 'dolor si'.repeat((11 * MIB) / 8) }),
  },
  'Content-Length framing': { input: framed(PING), output: framed(reply(1)) },
  'no newline before EOF': { input: PING.trim(), output: reply(1).trim() },
  'a batch, answered out of order': {
    input: `[${PING.trim()},${line({ method: 'notifications/initialized' }).trim()},${request('b', 'ping').trim()}]\n`,
    output: `[${line({ id: 'b', error: { code: -32603, message: 'no' } }).trim()},${reply(1).trim()}]\n`,
    statuses: ['ok', 'error'],
  },
  'ids that are zero, empty, or alike but for their type': {
    input: [0, '', 1, '1'].map((id) => request(id, 'ping')).join(''),
    output: reply('1', { isError: false }) + reply('') + reply(0),
    statuses: ['ok', 'ok', 'abandoned', 'ok'],
  },
  'ids beyond 2^53': {
    input: ['9007199254740992', '9007199254740993']
      .map((id) => PING.replace('"id":1', `"id":${id}`))
      .join(''),
    output: reply(1).replace('"id":1', '"id":9007199254740993'),
    statuses: ['abandoned', 'ok'],
  },
};

for (const [name, { input = PING, output, statuses = ['ok'], strays }] of Object.entries(QUIRKS)) {
  test(name, async (t) => {
    const box = sandbox(t);
    await converse(box, input, output);
    assert.deepEqual(
      (await calls(box)).map(({ status }) => status),
      statuses,
    );
    if (strays)
      assert.deepEqual(
        (await calls(box, 'kind:stray')).map(({ preview }) => preview),
        strays,
      );
  });
}

test('a prefix glued to a reply is not repaired: no client could read it', async (t) => {
  const box = sandbox(t);
  await converse(box, PING, `loading...${reply(1)}`);
  assert.equal(only(await calls(box)).status, 'abandoned');
  assert.match(only(await calls(box, 'kind:stray')).preview, /^loading\.\.\.\{/);
});

test('every byte value crosses stdin, stdout and stderr', async (t) => {
  const box = sandbox(t);
  const input = Buffer.from(
    Array.from({ length: 300_000 }, (_, i) => ((i * i + (i >> 8)) % 256) ^ (i % 251)),
  );
  assert.equal(new Set(input).size, 256);
  const tap = box.spawn(tapped(['sh', '-c', 'tee copy; cat copy >&2']));
  await tap.end(input);
  assert(tap.stdoutBytes.equals(input));
  assert(tap.stderrBytes.equals(input));
  for (const channel of ['client', 'server', 'stderr']) {
    assert(Buffer.concat(await frameBytes(box, channel)).equals(input), channel);
  }
});

test('bytes go on without waiting for a newline, even half a character', async (t) => {
  const box = sandbox(t);
  const message = bytes(line({ method: 'notifications/message', params: { data: '🪟' } }));
  const middle = message.indexOf('🪟') + 2;
  const tap = box.spawn(tapped(['cat']));
  tap.write(message.subarray(0, middle));
  await until('the first half', () => tap.stdoutBytes.length === middle);
  await tap.end(message.subarray(middle));
  assert.deepEqual(tap.stdoutBytes, message);
  assert.deepEqual(await frameBytes(box, 'server'), [message]);
});

test('a reply that pauses halfway is still one frame', async (t) => {
  const box = sandbox(t);
  const [start, end] = [reply(1).slice(0, 12), reply(1).slice(12)];
  const script = 'read -r request; printf %s "$0"; sleep 1.5; printf %s "$1"';
  await box.run(tapped(['sh', '-c', script, start, end]), { input: PING });
  assert.equal(only(await calls(box)).status, 'ok');
});

test('a frame over 64 MiB is forwarded whole, stored cut, and still answers its call', async (t) => {
  const box = sandbox(t);
  const input = toolCall(1, 'large', { bytes: 65 * MIB }) + toolCall(2, 'echo', { text: 'after' });
  const direct = await box.run(puppet(), { input });
  assert((await box.run(tapped(puppet()), { input })).stdoutBytes.equals(direct.stdoutBytes));

  const size = direct.stdoutBytes.indexOf('\n') + 1;
  const [large, echo] = await calls(box);
  assert.partialDeepStrictEqual(large, { tool: 'large', status: 'ok', responseBytes: size });
  assert.partialDeepStrictEqual(echo, { tool: 'echo', status: 'ok' });
  const { text, bytes: sizeOnWire } = only(
    (await box.json('frames', 'last', '--reveal')).filter(({ cut }) => cut),
  );
  assert.equal(sizeOnWire, size);
  assert(text === direct.stdout.slice(0, 64 * MIB), `${text.length} bytes are stored`);
});

test('a client that never reads stderr does not block the server', async (t) => {
  const box = sandbox(t);
  const LINES = 4000;
  const script = `read -r request; yes "$0" | head -n ${LINES} >&2; printf %s "$1"`;
  const tap = box.spawn(tapped(['sh', '-c', script, 'noise '.repeat(100), reply(1)]));
  tap.child.stderr.pause();
  tap.child.stdin.end(PING);
  await until('the reply', () => tap.stdout === reply(1));
  await until('the tap to end', () => !tap.running);
  assert.equal(only(await calls(box)).status, 'ok');
  assert.equal((await frameBytes(box, 'stderr')).length, LINES);
});

test('a client that reads stderr late gets all of it', async (t) => {
  const box = sandbox(t);
  const tap = box.spawn(tapped(['sh', '-c', 'seq 100000 >&2; touch written']));
  tap.child.stderr.pause();
  await sleep(200);
  tap.child.stderr.resume();
  await tap.end();
  assert(existsSync(box.path('written')));
  assert(tap.stderr === (await box.run(['seq', '100000'])).stdout, `${tap.stderr.length} bytes came`);
});

test('a client that closed stderr still gets its answers', async (t) => {
  const box = sandbox(t);
  const tap = box.spawn(
    tapped(['sh', '-c', 'read -r request; echo log >&2; sleep 0.1; printf %s "$0"', reply(1)]),
  );
  tap.child.stderr.destroy();
  assert.equal((await tap.end(PING)).code, 0);
  assert.equal(tap.stdout, reply(1));
});

test('a server that exits on server/discover is named as the cause, and the tap exits too', async (t) => {
  const box = sandbox(t);
  const tap = box.spawn(
    tapped(['sh', '-c', 'read -r request; echo "fatal: expected initialize" >&2; exit 1']),
  );
  tap.write(request(1, 'server/discover'));
  assert.equal((await tap.closed).code, 1);

  const session = await endedSession(box);
  assert.partialDeepStrictEqual(session, { endedBy: 'server', crashed: true, probe: false, failures: 1 });
  assert.match([session.ending, ...session.notes].join('\n'), /server\/discover/);
  assert.match(only(await calls(box, 'status:failed')).error, /expected initialize/);
});

test('a line too long for the TypeScript SDK is warned of', async (t) => {
  const box = sandbox(t);
  await box.run(tapped(puppet()), { input: toolCall(1, 'large', { bytes: 10 * MIB }) });
  assert.match((await endedSession(box)).notes.join('\n'), /10 MiB/);
});

test('stderr is free text, not a sign of error', async (t) => {
  const box = sandbox(t);
  const tap = await tapPuppet(box);
  await ask(tap, toolCall(1, 'echo', { text: 'hi' }));
  await tap.end();
  assert.equal(tap.stderr, `ready ${tap.serverPid}\n`);
  assert.deepEqual(await frameBytes(box, 'stderr'), [tap.stderrBytes]);
  assert.partialDeepStrictEqual(await endedSession(box), { failures: 0, crashed: false });
  assert.equal((await show(box, only(await calls(box)))).status, 'ok');
});
