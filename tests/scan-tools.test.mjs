// The lint and migration tools, called by name.

import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { test } from 'node:test';
import { project } from './support/angular.mjs';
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

test('toSignal is suggested only for a stream that is set once, and under a free name', async (t) => {
  const box = sandbox(t);
  const fields =
    'bound$ listed$ late$ reset$ outer$ clicked$ heir$ getter$ promise taken$ given$ aliased$ plain$';
  const root = project(box, {
    'a.ts': `import { Component, Input } from '@angular/core';
      @Component({ inputs: ['listed$'], template: \`<i (click)="clicked$ = next" #aliased></i>
        ${fields.replace(/\S+/g, '{{ $& | async }}')}\` })
      class A {
        @Input() bound$ = of(1); listed$ = of(1); late$; reset$ = of(1); outer$ = of(1); clicked$ = of(1); heir$ = of(1);
        get getter$() { return of(1); } promise = Promise.resolve(1);
        taken$ = of(1); taken = 0; given$ = of(1); aliased$ = of(1); plain$ = of(1);
        constructor(private given) { this.late$ = of(1); }
        reset() { this.reset$ = of(2); }
      }
      @Component({ template: '' }) class Heir extends A { heir$ = of(2); }
      class Stranger { open(ref) { ref.instance.outer$ = of(2); this.plain$ = of(2); } }`,
  });
  assert.deepEqual(
    (await box.json('scan', 'pipe-migrations', '--root', root)).map((it) => it.suggestion.split('`')[1]),
    [
      'takenSignal = toSignal(this.taken$)',
      'givenSignal = toSignal(this.given$)',
      'aliasedSignal = toSignal(this.aliased$)',
      'plain = toSignal(this.plain$)',
    ],
  );
});
