// What the router tools must tell about the example's `/desk` routes, on every version of Angular.

import assert from 'node:assert/strict';
import { cpSync, existsSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { bothWays, lineOf, SHOP } from './live.mjs';
import { until } from './until.mjs';

export const ROUTES = 'src/app/routing/desk.routes.ts';
export const GUARDS = 'src/app/routing/guards.ts';
export const PAGES = 'src/app/routing/pages.ts';

export const verdicts = (runs) => runs.map(({ kind, name, verdict }) => `${kind} ${name} ${verdict}`);

export async function checkRouter({ open, call, act, refusal }, { canAbort = true } = {}) {
  const go = (url) => call('navigate', { action: 'go', url });
  const newest = async () => (await call('explain_navigation', { limit: 1 })).navigations[0];
  const desk = async (path) => (await call('inspect_component', { component: 'Desk', path })).value;
  const failed = async (url) => {
    await refusal('navigate', { action: 'go', url });
    return newest();
  };

  // The first navigation has its verdicts with no call before it, and the app is as it would be unwatched.
  const { page } = await open('/desk/refunds');
  const [login, first] = (await call('explain_navigation')).navigations;
  assert.deepEqual([first.id, first.initiator.kind, first.outcome], [1, 'initial', 'redirected']);
  assert.deepEqual(verdicts(first.guards), [
    'canActivateChild isOpen allowed',
    'canActivate isOpen allowed',
    'canActivate needsClerk redirected',
  ]);
  assert.deepEqual(
    [first.decidedBy.at, first.decidedBy.routeAt, first.lazyLoads[0].route],
    [lineOf(GUARDS, 'const needsClerk'), lineOf(ROUTES, "'refunds'"), '/desk'],
  );
  assert.deepEqual([login.initiator.kind, login.chain.length], ['redirect', 2]);
  assert.deepEqual([await desk('findsItsGuard'), await desk('clerk.subscriptions')], [true, 3]);

  const route = await call('inspect_route');
  assert.deepEqual(route.queryParams, { next: '/desk/refunds' });
  assert.deepEqual(
    route.active.slice(1).map(({ route, component, at }) => [route, component, at]),
    [
      ['/desk', 'Desk', lineOf(ROUTES, '  {')],
      ['/desk/login', 'Login', lineOf(ROUTES, "'login'")],
    ],
  );
  assert.match((await call('list_components')).outline.at(-1), /Login .*\(route \/desk\/login\)/);

  await act('click', 'text=Enter');
  const back = await newest();
  assert.deepEqual(
    [back.outcome, back.initiator.at, back.targetFromQuery.parameter, back.guards[0].kind],
    ['succeeded', lineOf(PAGES, 'navigateByUrl'), 'next', 'canDeactivate'],
  );

  await act('click', 'text=Order 7');
  const order = await newest();
  assert.deepEqual(order.initiator, { kind: 'link', event: 'click on <a> Order 7' });
  assert.deepEqual(verdicts(order.resolvers), ['resolve loadOrder resolved']);
  assert.deepEqual(order.routes.at(-1).data, { order: { number: '7' } });
  assert.equal(order.http[0].url, '/api/orders/7');
  const [link] = (await call('inspect_route', { component: 'Order 7' })).links;
  assert.deepEqual([link.href, link.routerLinkActive.isActive], ['/desk/orders/7', true]);

  // The real matcher runs, and the app sees no navigation.
  const events = await desk('clerk.events');
  const probe = (url) => call('probe_route', { url });
  const [old, beta] = [await probe('/desk/chat'), await probe('/desk/chat?beta=on')];
  assert.deepEqual(
    [verdicts(old.guards), old.routes.at(-1).at, beta.routes.at(-1).at],
    [['canMatch inBeta refused'], lineOf(ROUTES, 'Old chat'), lineOf(ROUTES, '[inBeta]')],
  );
  assert.equal((await probe('/desk')).redirectedTo, '/desk/help');
  assert.equal((await probe('/desk/hlep')).nearest[0].fullPath, '/desk/help');
  assert.deepEqual([await desk('clerk.events'), (await newest()).id], [events, order.id]);

  const locked = await failed('/desk/safe');
  assert.deepEqual([locked.outcome, locked.decidedBy.at], ['rejected', lineOf(GUARDS, 'canActivate()')]);
  assert.match((await failed('/desk/empty')).reason, /resolver .*EMPTY.* completed without a value/);
  const broken = await failed('/desk/broken');
  assert.deepEqual([broken.decidedBy.verdict, broken.error.at], ['threw', lineOf(ROUTES, 'JSON.parse')]);
  const away = await go('/desk/away');
  assert.deepEqual([away.finalUrl, away.decidedBy.name], ['/desk/help', 'sendsAway']);

  const slow = refusal('navigate', { action: 'go', url: '/desk/slow' });
  await until('the resolver', async () => (await newest()).resolvers);
  assert.match((await newest()).reason, /not ended.*neverLoads/);
  if (canAbort) assert.equal((await call('navigate', { action: 'abort' })).outcome, 'aborted');
  else assert.match(await refusal('navigate', { action: 'abort' }), /needs Angular 20/);
  assert.equal((await go('/desk/ping')).redirect.length, 5);
  assert.match(await slow, canAbort ? /aborted/ : /superseded/);

  const { findings } = await call('lint_routes');
  const found = (rule) => findings.filter((it) => it.rule === rule).map((it) => `${it.severity} ${it.at}`);
  for (const [rule, severity, file, text] of [
    ['redirect-loop', 'error', GUARDS, 'const bounces'],
    ['param-shadows-literal', 'warning', ROUTES, 'orders/new'],
    ['redirect-from-query', 'info', PAGES, 'navigateByUrl'],
    ['resolver-refetch', 'info', PAGES, 'class Order'],
    ['class-guard', 'info', ROUTES, '[Lock]'],
    ['link-aria-current', 'info', PAGES, 'routerLinkActive='],
  ]) {
    assert.deepEqual(found(rule), [`${severity} ${lineOf(file, text)}`], rule);
  }
  return { page, go, newest, order };
}

const main = (isModule) => `
import * as core from '@angular/core';
import { Component, NgModule } from '@angular/core';
import { BrowserModule, bootstrapApplication, platformBrowser } from '@angular/platform-browser';
import { RouterModule, provideRouter, withHashLocation } from '@angular/router';

@Component({ selector: 'shop-root', ${isModule ? '' : 'imports: [RouterModule],'} template: '<router-outlet />' })
export class App {}
const routes = [{ path: 'desk', loadChildren: () => import('./app/routing/desk.routes') }];
const useHash = location.hash.startsWith('#/');
${
  isModule
    ? `@NgModule({ declarations: [App], imports: [BrowserModule, RouterModule.forRoot(routes, { useHash })], bootstrap: [App] })
export class AppModule {}
platformBrowser().bootstrapModule(AppModule);`
    : 'bootstrapApplication(App, { providers: [core.provideZonelessChangeDetection(), provideRouter(routes, ...(useHash ? [withHashLocation()] : []))] });'
}
`;

/** Runs `checkRouter` in a project of its own, with the packages of one that has an older Angular installed. */
export function soakRouter(major, installed) {
  const [project, isModule] = [`${installed}-router`, major === '17'];
  for (const file of ['package.json', 'angular.json', 'tsconfig.json', 'src/index.html'])
    cpSync(join(installed, file), join(project, file));
  cpSync(join(SHOP, 'src/app/routing'), join(project, 'src/app/routing'), { recursive: true });
  writeFileSync(join(project, 'src/main.ts'), main(isModule));
  if (!existsSync(join(project, 'node_modules')))
    symlinkSync(join(installed, 'node_modules'), join(project, 'node_modules'), 'junction');
  bothWays(
    `the router of Angular ${major}`,
    async (agent) => {
      await checkRouter(agent, { canAbort: !isModule });
      const { setup } = await agent.call('router_config');
      assert.equal(setup, isModule ? 'RouterModule.forRoot' : 'provideRouter');
    },
    { project },
  );
  bothWays(
    `hash routing on Angular ${major}`,
    async ({ open, call }) => {
      await open('/#/desk/help');
      for (const [url, finalUrl] of [
        ['/#/desk/orders/4?tab=1#top', '/desk/orders/4?tab=1#top'],
        ['/desk/orders/4#end', '/desk/orders/4#end'],
      ]) {
        assert.deepEqual((await call('preview_navigation', { url })).params, { id: '4' });
        assert.equal((await call('probe_route', { url })).matched, true);
        assert.equal((await call('navigate', { url })).finalUrl, finalUrl);
      }
    },
    { project },
  );
}
