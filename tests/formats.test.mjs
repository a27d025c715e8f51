// What released versions wrote must keep opening. The files in samples/ are never made again: a new format
// gets new ones beside them.

import assert from 'node:assert/strict';
import { copyFileSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { jsonLines, sandbox } from './support/sandbox.mjs';
import { storeFile } from './support/store.mjs';

const sample = (name) => join(import.meta.dirname, 'samples', name);
const linesOf = (name) => jsonLines(readFileSync(sample(name), 'utf8'));
const rowsOf = async (box) => [...(await box.json('sessions')), ...(await box.json('calls', 'kind:all'))];
const exported = async (box) => jsonLines(await box.text('export', '--reveal'));

/** Rows may gain fields, and must keep those that they had. */
function assertKept(rows, frozen) {
  assert.equal(rows.length, frozen.length);
  for (const [index, row] of frozen.entries()) assert.partialDeepStrictEqual(rows[index], row);
}

test('a store of format 1 opens whole', async (t) => {
  const box = sandbox(t);
  mkdirSync(box.orielHome, { mode: 0o700 });
  copyFileSync(sample('store-1.db'), storeFile(box));
  assertKept(await rowsOf(box), linesOf('store-1.rows.jsonl'));
  assertKept((await exported(box)).slice(1), linesOf('export-1.jsonl').slice(1));
});

test('a store of format 2 opens whole, and still masks the secrets that it noted', async (t) => {
  const box = sandbox(t);
  mkdirSync(box.orielHome, { mode: 0o700 });
  copyFileSync(sample('store-2.db'), storeFile(box));
  assertKept(await rowsOf(box), linesOf('store-2.rows.jsonl'));
  assert.match(await box.text('frames', 3, '--json'), /the key is \[redacted]/);
  assert.match(await box.text('frames', 3, '--json', '--reveal'), /the key is plum4711tree/);
});

test('an export of version 1 opens whole, imported or read in place', async (t) => {
  const box = sandbox(t);
  await box.text('import', sample('export-1.jsonl'));
  assertKept((await exported(box)).slice(1), linesOf('export-1.jsonl').slice(1));
  // An import pairs the frames anew, so the call that was cancelled for a timeout counts as failed.
  const rows = linesOf('store-1.rows.jsonl').map(({ pinned, imported, ...row }) => row);
  rows.find((row) => row.status === 'cancelled').failed = true;
  rows.find((row) => row.id === 1 && 'failures' in row).failures += 1;
  assertKept(await rowsOf(box), rows);
  for (const id of [1, 2]) {
    const [{ results }] = await box.json('diff', `${sample('export-1.jsonl')}#${id}`, id, '--reveal');
    assert(results.same >= 4);
    assert.partialDeepStrictEqual(results, { different: 0, onlyLeft: 0, onlyRight: 0 });
  }
});
