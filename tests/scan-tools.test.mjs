// The lint and migration tools, called by name.

import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { test } from 'node:test';
import { sandbox } from './support/sandbox.mjs';

const CARD = `import { Component } from '@angular/core';
import { of } from 'rxjs';
@Component({ selector: 'app-card', template: \`
  <img src="a.png">
  {{ rate | async }}
  {{ fresh() | async }}
\` })
export class Card {
  rate = of(1);
  fresh() { return of(2); }
}
`;

test('template and pipe findings, and migrations, come with their lines', async (t) => {
  const box = sandbox(t);
  writeFileSync(box.path('package.json'), '{ "dependencies": { "@angular/core": "22.0.0" } }');
  writeFileSync(box.path('card.ts'), CARD);
  const call = async (tool) => JSON.parse(await box.text('call', tool));
  const findings = async (tool) => (await call(tool)).findings.map(({ rule, line }) => `${rule} ${line}`);

  assert.deepEqual(await findings('scan_templates'), ['img-missing-alt 4']);
  assert.deepEqual(await findings('scan_pipe_usage'), ['async-on-call 6']);
  assert.deepEqual(await findings('lint_source'), ['img-missing-alt 4', 'async-on-call 6']);
  const [first] = (await call('suggest_pipe_migrations')).suggestions;
  assert.partialDeepStrictEqual(first, { pipe: 'async', className: 'Card', file: 'card.ts', line: 5 });
  assert.match(first.suggestion, /toSignal\(this\.rate\)/);
});
