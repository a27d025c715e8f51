import { test } from 'node:test';
import { withSandbox } from '../support/sandbox.mjs';
import { recordTogether } from '../support/store.mjs';

test('twenty taps that start together on a missing store lose nothing, 100 times over', async () => {
  for (let round = 0; round < 100; round++) await withSandbox((box) => recordTogether(box, 20, 25));
});
