import assert from 'node:assert/strict';
import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { ROOT } from './support/paths.mjs';
import { sandbox } from './support/sandbox.mjs';

test('the generated docs are current, and drift is caught', async (t) => {
  const box = sandbox(t);
  await box.text('reference', '--check', join(ROOT, 'docs'));

  cpSync(join(ROOT, 'docs'), box.path('docs'), { recursive: true });
  writeFileSync(box.path('docs/tools.md'), 'edited by hand');
  const { code, stderr } = await box.oriel(['reference', '--check', 'docs']);
  assert.equal(code, 2);
  assert.match(stderr, /tools\.md is stale; run `cargo xtask docs`/);
});
