// The forms page of the soak's apps on older Angulars, and what the form tools must say of it.

import assert from 'node:assert/strict';
import { lineOf } from './live.mjs';

/** Its default export is what `loadChildren` takes: an NgModule, or routes. */
export const formsSource = (isModule) => `
import { Component, NgModule } from '@angular/core';
import { type AbstractControl, FormControl, FormGroup, FormsModule, ReactiveFormsModule, Validators } from '@angular/forms';
import { RouterModule } from '@angular/router';

const isFree = async ({ value }: AbstractControl) => (value === 'ann' ? { taken: true } : null);

@Component({
  selector: 'old-forms',
  ${isModule ? '' : 'imports: [FormsModule, ReactiveFormsModule],'}
  template: \`<form [formGroup]="login" (ngSubmit)="send()">
      <label>User <input formControlName="user" required /></label>
      <label>Password <input type="password" formControlName="password" autocomplete="off" /></label>
      <button>Sign in</button><output>{{ login.status }} {{ sent }}</output>
    </form>
    <form #search="ngForm">
      <input name="query" [(ngModel)]="query" minlength="3" />
    </form>\`,
})
export class Login {
  query = 'a';
  sent = '';
  login = new FormGroup({
    user: new FormControl('', null, isFree),
    password: new FormControl('', Validators.minLength(30)),
  });
  send() {
    this.sent = 'sent';
    this.login.controls.user.setValue('carl');
  }
}
const routes = [{ path: '', component: Login }];
${
  isModule
    ? `@NgModule({ declarations: [Login], imports: [FormsModule, ReactiveFormsModule, RouterModule.forChild(routes)] })
export default class LoginModule {}`
    : 'export default routes;'
}
`;

export async function checkForms({ open, call, act, said }, project) {
  const line = (text) => lineOf('src/forms.ts', text, project);
  const errors = async () =>
    (await call('explain_invalid_forms')).forms.flatMap(({ id, failing }) =>
      failing.flatMap((field) => field.errors.map((it) => [id, field.path, it.validator, it.origin, it.at])),
    );
  await open('/forms');
  assert.deepEqual(await errors(), [
    ['Login.login', 'user', 'required', 'directive', line('formControlName="user"')],
    ['Login.search', 'query', 'minlength', 'directive', line('name="query"')],
  ]);
  const { findings } = await call('lint_forms');
  assert.deepEqual(
    findings.map(({ rule, at }) => [rule, at]),
    [['missing-label', line('name="query"')]],
  );

  await call('fill_form', { form: 'search', values: { query: 'mug' } });
  await call('fill_form', { form: 'Login.login', values: { user: 'ann' } });
  await act('fill', 'label=Password', 'plain-words');
  await call('wait_for', { condition: 'form', until: 'not-pending' });
  assert.deepEqual(await errors(), [
    ['Login.login', 'user', 'taken', 'async validator', line('taken')],
    ['Login.login', 'password', 'minlength', 'validator', line('minLength(30)')],
  ]);

  const run = (action, more) => call('run_form_action', { form: 'Login.login', action, ...more });
  await run('disable', { path: 'password' });
  await run('set-value', { path: 'user', value: 'bob' });
  await call('wait_for', { condition: 'form', until: 'valid' });
  assert.equal((await run('submit', { confirm: true })).submit.outcome, 'ran');
  await act('wait', 'form output', 'sent');
  const { events } = await call('list_form_changes', { type: 'value', path: 'user' });
  assert.deepEqual(
    events.map(({ to, origin, at }) => [to, origin, at]),
    [
      ['ann', 'agent', undefined],
      ['bob', 'agent', undefined],
      ['carl', 'code', line("'carl'")],
    ],
  );
  assert.deepEqual((await call('inspect_form_payload', { form: 'Login.login' })).leftOutOfValue, [
    'password',
  ]);
  assert.doesNotMatch(said.join('\n'), /plain-words|actualLength/);
}
