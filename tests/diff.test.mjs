import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { PASSWORD, visit } from './support/library.mjs';
import { Sandbox } from './support/sandbox.mjs';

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
