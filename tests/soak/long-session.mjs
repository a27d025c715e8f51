// SOAK_CALLS sets the length of the session.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { measure, recordLong } from '../../bench/support/long-session.mjs';
import { jsonLines, sandbox } from '../support/sandbox.mjs';

const CALLS = Number(process.env.SOAK_CALLS ?? 1_000_000);
const SHORT = 2000;
/** What a long session may cost beyond a short one. A diff of shuffled calls fills its window of 24 MiB. */
const SLACK_MIB = { usual: 16, shuffled: 64 };

test(`check, diff and export read ${CALLS} calls in flat memory, under a progress bar`, async (t) => {
  const box = sandbox(t);
  await recordLong(box, SHORT);
  await recordLong(box, CALLS);
  await recordLong(box, CALLS, (index) => CALLS - 1 - index);

  async function run(name, short, long, slack = SLACK_MIB.usual) {
    const [base, measured] = [await measure(box, short), await measure(box, long, { keep: true })];
    t.diagnostic(
      `${name}: ${measured.seconds.toFixed(1)} s, ${measured.mib.toFixed(0)} MiB (${base.mib.toFixed(0)} MiB when short)`,
    );
    assert(measured.mib < base.mib + slack, `${name} took ${measured.mib} MiB, against ${base.mib}`);
    if (measured.seconds > 1)
      assert(new Set(measured.screen.match(/\d+%/g)).size > 2, `${name} drew no moving bar`);
    return jsonLines(measured.stdout);
  }

  await run('export', ['export', '1', '-o', 'short.jsonl'], ['export', '2', '-o', 'long.jsonl']);
  await run('export as HAR', ['export', '1', '-o', 'short.har'], ['export', '2', '-o', 'long.har']);
  const { failures } = (await box.json('sessions', '2'))[0];
  for (const [short, long] of [
    ['1', '2'],
    ['short.jsonl', 'long.jsonl'],
  ]) {
    const findings = await run(`check ${long}`, ['check', short], ['check', long, '--json']);
    const failed = findings
      .filter(({ rule }) => rule === 'failed-call')
      .reduce((sum, { count }) => sum + count, 0);
    assert(failed > 0 && failed <= failures, `${failed} failed calls were found, of ${failures}`);
    assert.deepEqual(
      findings.filter(({ severity }) => severity === 'error'),
      [],
    );
  }
  const [{ results }] = await run(
    'diff',
    ['diff', '1', 'short.jsonl'],
    ['diff', '2', 'long.jsonl', '--json'],
  );
  assert.partialDeepStrictEqual(results, { same: CALLS, different: 0, onlyLeft: 0, onlyRight: 0 });
  const [reversed] = await run(
    'diff, reversed',
    ['diff', '1', '1'],
    ['diff', '2', '3', '--json'],
    SLACK_MIB.shuffled,
  );
  assert.partialDeepStrictEqual(reversed.results, { onlyLeft: 0, onlyRight: 0 });
  assert.equal(reversed.results.same + reversed.results.different, CALLS);
});
