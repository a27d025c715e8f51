import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { PASSWORD, visit } from './support/library.mjs';
import { line } from './support/rpc.mjs';
import { Sandbox, sandbox, tapped } from './support/sandbox.mjs';
import { getting, listing, record } from './support/scripted.mjs';

const box = new Sandbox();
const STEADY = ['--ignore', 'structuredContent.checkedAt'];

after(() => box.close());
before(async () => {
  await visit(box, 1);
  await visit(box, 2);
  const reordered = [
    ['account', { password: 'a wrong guess', reader: 'bob' }],
    ['find', { shelf: 'fiction', title: 'Ulysses' }],
    ['find', { title: 'Emma' }],
    ['hours'],
  ];
  await visit(box, 1, reordered, 'v2-modern');
});

async function diff(...args) {
  const { code, stdout, stderr } = await box.oriel(['diff', ...args, '--json']);
  assert.notEqual(code, 2, stderr);
  assert(!stdout.includes(PASSWORD) && !stdout.includes('card-'));
  return { code, ...JSON.parse(stdout) };
}

test('names changed tools, results, error rates and latency', async () => {
  const { code, tools, results, figures } = await diff('1', '2', ...STEADY);
  assert.equal(code, 1);
  assert.deepEqual(tools, [
    {
      name: 'find',
      status: 'changed',
      breaking: true,
      details: [
        { path: 'inputSchema.shelf', what: 'may no longer be "maps"', breaking: true },
        { path: 'inputSchema.year', what: 'was added', breaking: false },
      ],
    },
    { name: 'hours', status: 'removed', breaking: true, details: [] },
    { name: 'opening_hours', status: 'added', breaking: false, details: [] },
  ]);
  assert.partialDeepStrictEqual(results, {
    same: 1,
    different: 2,
    notCompared: 2,
    onlyLeft: 0,
    onlyRight: 0,
  });
  assert.deepEqual(results.differences[0].changes[1], {
    path: 'result.structuredContent.copies',
    left: '4',
    right: '0',
  });
  assert.deepEqual(results.masked, [
    ['account', 'result.content[0].text.api_key'],
    ['account', 'params'],
  ]);
  const lend = figures.find(({ name }) => name === 'lend');
  assert.deepEqual([lend.left.errorRate, lend.right.errorRate], [0, 1]);
  const { p95Ms } = (await box.json('stats', 'session:2', 'tool:lend')).find(({ tool }) => tool === 'lend');
  assert(Math.abs(lend.right.p95Ms / p95Ms - 1) < 0.01);
});

test('pairs calls by what they ask, in any order and across eras', async () => {
  const { code, tools, results } = await diff('1', 'last', ...STEADY);
  assert.deepEqual([code, tools], [0, []]);
  assert.partialDeepStrictEqual(results, {
    same: 2,
    different: 0,
    notCompared: 1,
    onlyLeft: 2,
    onlyRight: 1,
  });
  assert.deepEqual(results.unpaired.map(({ isLeft }) => isLeft).sort(), [false, true, true]);
  assert.match(await box.text('diff', '1', 'last', ...STEADY), /only in B, frame \d+/);
  assert.equal((await diff('1', 'last')).results.different, 2);
});

test('an export, the tool and the terminal say the same', async () => {
  await box.text('export', '--out', 'all.jsonl');
  const { code, ...report } = await diff('1', '2', ...STEADY);
  assert.partialDeepStrictEqual(await diff('all.jsonl#1', 'all.jsonl#2', ...STEADY), {
    tools: report.tools,
    figures: report.figures,
  });
  assert.deepEqual(
    JSON.parse(await box.text('call', 'diff', JSON.stringify({ left: 1, right: 2, ignore: [STEADY[1]] }))),
    report,
  );
  const { stdout } = await box.oriel(['diff', '1', '2', ...STEADY]);
  for (const line of [
    /removed hours {2}breaking/,
    /Masked, so not compared: .*api_key of account/,
    /lend .* 0% → 100%/,
  ])
    assert.match(stdout, line);

  assert.match((await box.oriel(['diff', 'all.jsonl', '1'])).stderr, /several sessions.*#1 \(library\), #2/);
  assert.match((await box.oriel(['diff', 'server:library', '1'])).stderr, /3 sessions match/);
});

test('numbers are compared and shown with all their digits', async (t) => {
  const own = sandbox(t);
  const schema = (end, same) =>
    `{"maximum":1844674407370955161${end},"minimum":0.1000000000000000000${end},"exclusiveMaximum":1e99${end},
    "enum":[${same},3689348814741910323${end}],"multipleOf":${same}}`.replace('\n', '');
  await record(own, [listing(schema(7, '1e21')), getting('{"n":18446744073709551617,"m":1}', '{"n":1}')]);
  await record(own, [
    listing(schema(6, '1000000000000000000000')),
    getting('{"n":18446744073709551616,"m":1}', '{"n":1}'),
    getting('{"m":1.0,"n":18446744073709551617}', '{"n":2}'),
  ]);
  const { tools, results } = JSON.parse((await own.oriel(['diff', '1', '2', '--json'])).stdout);
  assert.deepEqual(
    tools[0].details.map(({ what, breaking }) => [what, breaking]),
    [
      ['may no longer be 36893488147419103237', true],
      ['changed its maximum from 18446744073709551617 to 18446744073709551616', true],
      ['changed its exclusiveMaximum from 1e997 to 1e996', true],
      ['may now be 36893488147419103236', false],
      ['changed its minimum from 0.10000000000000000007 to 0.10000000000000000006', false],
    ],
  );
  assert.partialDeepStrictEqual(results, {
    different: 1,
    onlyRight: 1,
    differences: [{ preview: '{"n":18446744073709551617,"m":1}' }],
  });
});

test('a change late in a long description is shown, and a closed object in words', async (t) => {
  const own = sandbox(t);
  for (const [end, additionalProperties] of [
    ['Reads.', true],
    ['Deletes.', false],
  ]) {
    const description = `${'Words. '.repeat(50)}${end}`;
    const tool = { name: 'get', description, inputSchema: { description, additionalProperties } };
    await record(own, [['tools/list', '{}', JSON.stringify({ tools: [tool] })]]);
  }
  const { stdout } = await own.oriel(['diff', '1', '2']);
  assert.equal(stdout.match(/from ….*Reads\." to ….*Deletes\."/g)?.length, 2, stdout);
  assert.match(stdout, /inputSchema no longer allows other properties {2}breaking/);
});

test('a call that is answered in one session and not in the other differs, unless it was cancelled at once', async (t) => {
  const own = sandbox(t);
  await record(own, [getting('{}')]);
  const call = line({ id: 0, method: 'tools/call', params: { name: 'get', arguments: {} } });
  const cancel = (reason) => line({ method: 'notifications/cancelled', params: { requestId: 0, reason } });
  const outcomes = [];
  for (const input of [call, call + cancel('Request timed out'), call + cancel('Changed my mind')]) {
    await own.run(tapped(['sh', '-c', 'cat >/dev/null']), { input });
    const { code, stdout } = await own.oriel(['diff', '1', 'last', '--json']);
    const { results, right } = JSON.parse(stdout);
    outcomes.push([code, results.different, right.failures]);
  }
  assert.deepEqual(outcomes, [
    [1, 1, 1],
    [1, 1, 1],
    [0, 0, 0],
  ]);
});
